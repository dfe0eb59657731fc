#include "terracut/io/pose_file.hpp"

#include <opencv2/core/quaternion.hpp>

#include "files/mapped_file.hpp"
#include "files/text.hpp"

namespace terracut {
namespace {

constexpr std::size_t kTumColumns = 8;
constexpr std::size_t kKittiColumns = 12;
/// How far from a rotation rounding may take a quaternion or a matrix. Other columns in their place go much further.
constexpr double kRoundingTolerance = 0.02;
/// Beyond any place on Earth, in any projection.
constexpr double kFarthestM = 1e8;

/// A comma separates values only if nothing else does. Otherwise it is a decimal comma.
std::vector<std::string> words_in(std::string_view line) {
  constexpr std::string_view kSeparators = " \t\r;|\"";
  const bool commas_separate = line.find(", ") != std::string::npos || line.find("\",\"") != std::string::npos ||
                               split(line, kSeparators).size() < kTumColumns;
  std::vector<std::string> words;
  for (const std::string_view word : split(line, commas_separate ? " \t\r;|\"," : kSeparators))
    std::ranges::replace(words.emplace_back(word), ',', '.');
  return words;
}

/// The pose's own numbers, or none for a title or a heading.
std::vector<double> numbers_in(std::span<const std::string> words) {
  std::vector<double> numbers;
  for (const std::string& word : words.subspan(words.size() == kKittiColumns ? 0 : 1)) {
    const std::optional<double> number = parse<double>(word);
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

/// A heading such as EuRoC's may put the quaternion's w first.
bool puts_w_first(std::span<const std::string> heading) {
  return heading.size() >= kTumColumns && lower_case(heading[heading.size() - 4]).ends_with('w');
}

}  // namespace

std::optional<cv::Affine3d> pose_from_numbers(std::span<const double> numbers) {
  if (!std::ranges::all_of(numbers, [](double number) { return std::abs(number) < kFarthestM; })) return std::nullopt;
  if (numbers.size() == kKittiColumns) {
    const cv::Matx34d matrix(numbers.data());
    const cv::Matx33d turn = matrix.get_minor<3, 3>(0, 0);
    if (cv::norm(turn * turn.t() - cv::Matx33d::eye()) > kRoundingTolerance || cv::determinant(turn) < 0)
      return std::nullopt;
    return cv::Affine3d(turn, {numbers[3], numbers[7], numbers[11]});
  }
  if (numbers.size() != kTumColumns - 1) return std::nullopt;
  const cv::Quatd turn(numbers[6], numbers[3], numbers[4], numbers[5]);
  if (std::abs(turn.norm() - 1) > kRoundingTolerance) return std::nullopt;
  return cv::Affine3d(turn.toRotMat3x3(), {numbers[0], numbers[1], numbers[2]});
}

std::vector<StampedPose> parse_poses(std::string_view text) {
  std::vector<StampedPose> poses;
  bool w_first = false;
  text = without_byte_order_mark(text);
  const char line_end = text.find('\n') == std::string::npos ? '\r' : '\n';
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find(line_end));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const std::vector<std::string> words = words_in(line);
    if (words.empty()) continue;
    std::vector<double> numbers = numbers_in(words);
    if (words[0].starts_with('#') || (poses.empty() && numbers.size() < kTumColumns - 1)) {
      w_first = w_first || puts_w_first(words);
      continue;
    }
    const bool tum = words.size() == kTumColumns;
    if (tum && w_first && !numbers.empty()) std::rotate(numbers.begin() + 3, numbers.begin() + 4, numbers.end());
    const std::optional<cv::Affine3d> pose =
        tum || words.size() == kKittiColumns ? pose_from_numbers(numbers) : std::nullopt;
    if (!pose || (!poses.empty() && poses[0].stamp.empty() == tum)) {
      throw InputError(
          "line {} is not a pose. That is 'stamp x y z qx qy qz qw', with a quaternion of length 1, or KITTI's 12 "
          "numbers",
          number);
    }
    poses.push_back({tum ? words[0] : "", *pose});
  }
  if (poses.empty()) throw InputError("it holds no pose. That is 'stamp x y z qx qy qz qw', or KITTI's 12 numbers");
  return poses;
}

std::vector<StampedPose> read_poses(const Path& path) {
  return about_file(path, [&] { return parse_poses(MappedFile(path).bytes()); });
}

}  // namespace terracut
