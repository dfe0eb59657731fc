#include "sources/pairing.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <map>
#include <regex>

#include "terracut/stream/pairer.hpp"

namespace terracut {
namespace {

/// How long the ending is that all these names share, such as "_cam0". It never starts inside a number or a time.
std::size_t shared_ending(const std::vector<Path>& files) {
  std::string ending = files.size() > 1 ? files[0].stem().string() : "";
  for (const Path& file : files) {
    while (!file.stem().string().ends_with(ending)) ending.erase(0, 1);
  }
  return ending.size() - std::min(ending.find_first_not_of("0123456789.-_:"), ending.size());
}

/// Empty unless every name matches.
std::vector<std::smatch> match_all(const std::vector<std::string>& names, const std::regex& pattern) {
  std::vector<std::smatch> matches(names.size());
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (!std::regex_search(names[at], matches[at], pattern)) return {};
  }
  return matches;
}

long double whole_seconds(const std::smatch& stamp) {
  const bool clock = stamp.size() > 3;
  if (!clock) return std::stold(stamp[1]);
  const auto field = [&](int group) { return std::stoi(stamp[group]); };
  std::tm time{field(6), field(5), field(4), field(3), field(2) - 1, field(1) - 1900};
  return static_cast<long double>(::timegm(&time));
}

/// The last group of each is its part of a second, which may lack its leading zeros.
std::vector<long double> seconds_in(const std::vector<std::smatch>& stamps) {
  const auto fraction = [](const std::smatch& stamp) { return stamp.str(stamp.size() - 1); };
  std::size_t digits = 0;
  for (const std::smatch& stamp : stamps) digits = std::max(digits, fraction(stamp).size());
  std::vector<long double> times(stamps.size());
  std::ranges::transform(stamps, times.begin(), [&](const std::smatch& stamp) {
    return whole_seconds(stamp) + std::strtold(fraction(stamp).c_str(), nullptr) / std::pow(10.0L, digits);
  });
  return times;
}

/// The time or number that each name ends with, or NaN.
std::vector<long double> times_of(const std::vector<Path>& files) {
  static const std::regex kUnixTime(R"((?:^|\D)(\d{10})[-_](\d+)\D*$)");
  static const std::regex kClock(R"((?:^|\D)(\d{4})\D?(\d\d)\D?(\d\d)\D([0-2]\d)\D?([0-5]\d)\D?([0-5]\d)\D?(\d*)\D*$)");
  static const std::regex kNumber(R"((\d+(\.\d+)?)\D*$)");
  const std::size_t ending = shared_ending(files);
  std::vector<std::string> names;
  names.reserve(files.size());
  for (const Path& file : files) names.push_back(file.stem().string().erase(file.stem().native().size() - ending));
  for (const std::regex* pattern : {&kUnixTime, &kClock}) {
    if (const std::vector<std::smatch> stamps = match_all(names, *pattern); !stamps.empty()) return seconds_in(stamps);
  }
  std::vector<long double> numbers(names.size());
  std::ranges::transform(names, numbers.begin(), [](const std::string& name) {
    std::smatch match;
    return std::regex_search(name, match, kNumber) ? std::stold(match[1]) : NAN;
  });
  return numbers;
}

/// Between neighbours that have a time.
std::vector<long double> gaps_in(std::vector<long double> times) {
  std::erase_if(times, [](long double time) { return std::isnan(time); });
  std::vector<long double> gaps;
  for (std::size_t at = 1; at < times.size(); ++at) gaps.push_back(times[at] - times[at - 1]);
  return gaps;
}

void pair_by_time(const std::vector<Path>& images, const std::vector<Path>& partners, std::vector<Path>& paired) {
  const std::vector<long double> image_times = times_of(images);
  const std::vector<long double> partner_times = times_of(partners);
  std::map<long double, std::size_t> by_time;
  for (std::size_t at = 0; at < partners.size(); ++at) {
    if (!std::isnan(partner_times[at])) by_time[partner_times[at]] = at;
  }
  std::vector<long double> gaps = gaps_in(image_times);
  std::ranges::sort(gaps);
  // A number that repeats or starts again is only part of a frame's name, and would pair frames of different times.
  if (by_time.size() < partners.size() || (!gaps.empty() && gaps[0] <= 0)) return;

  // Cameras that are not synchronised may be half a frame apart, and a little more with their jitter.
  const long double tolerance = gaps.empty() ? 0.05L : gaps[gaps.size() / 2] * 2 / 3;
  using Indices = Pairer<std::size_t>;
  Indices pairer({.tolerance = tolerance, .partners_are_shared = true});
  for (std::size_t at = 0; at < images.size(); ++at) {
    if (paired[at].empty() && !std::isnan(image_times[at])) pairer.add(Indices::kImage, image_times[at], at);
  }
  for (const auto& [time, at] : by_time) pairer.add(Indices::kPartner, time, at);
  while (const auto pair = pairer.next(false)) paired[pair->first] = partners[pair->second];
}

}  // namespace

std::vector<Path> pair_up(const std::vector<Path>& images, const std::vector<Path>& partners) {
  std::map<Path, Path> by_stem;
  for (const Path& partner : partners) by_stem[partner.stem()] = partner;
  std::vector<Path> paired(images.size());
  std::ranges::transform(images, paired.begin(), [&](const Path& image) { return by_stem[image.stem()]; });
  if (std::ranges::any_of(paired, &Path::empty)) pair_by_time(images, partners, paired);
  return paired;
}

}  // namespace terracut
