#include "terracut/learn/confusion.hpp"

#include <numeric>

#include "terracut/base/error.hpp"

namespace terracut {

void Confusion::add(std::span<const std::uint8_t> truth, std::span<const std::uint8_t> result, int ignored) {
  require(truth.size() == result.size(), "{} results for {} true labels", result.size(), truth.size());
  for (std::size_t at = 0; at < truth.size(); ++at) {
    if (truth[at] != ignored) add(truth[at], result[at]);
  }
}

std::uint64_t Confusion::truly(int code) const {
  return std::reduce(counts_.begin() + code * kCodes, counts_.begin() + (code + 1) * kCodes);
}

std::uint64_t Confusion::given(int code) const {
  std::uint64_t sum = 0;
  for (int truth = 0; truth < kCodes; ++truth) sum += count(truth, code);
  return sum;
}

std::uint64_t Confusion::total() const { return std::reduce(counts_.begin(), counts_.end()); }

std::vector<int> Confusion::true_codes() const {
  std::vector<int> codes = all_codes();
  std::erase_if(codes, [&](int code) { return truly(code) == 0; });
  return codes;
}

std::vector<int> Confusion::all_codes() const {
  std::vector<int> codes;
  for (int code = 0; code < kCodes; ++code) {
    if (truly(code) + given(code) > 0) codes.push_back(code);
  }
  return codes;
}

double Confusion::accuracy() const {
  std::uint64_t right = 0;
  for (int code = 0; code < kCodes; ++code) right += count(code, code);
  return static_cast<double>(right) / static_cast<double>(total());
}

double Confusion::iou(int code) const {
  return static_cast<double>(count(code, code)) / static_cast<double>(truly(code) + given(code) - count(code, code));
}

double Confusion::mean_iou() const {
  const std::vector<int> codes = true_codes();
  double sum = 0;
  for (const int code : codes) sum += iou(code);
  return sum / static_cast<double>(codes.size());
}

}  // namespace terracut
