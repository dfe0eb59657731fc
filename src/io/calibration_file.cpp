#include "terracut/io/calibration_file.hpp"

#include <yaml-cpp/yaml.h>

#include <cmath>
#include <map>

#include "text.hpp"

namespace terracut {
namespace {

constexpr std::size_t kMaxBytes = 1 << 20;
using Numbers = std::vector<double>;

/// From a projection matrix of 3 rows by 4 columns, or a camera matrix of 3 by 3.
Rig rig_of(const Numbers& matrix) {
  const std::size_t columns = matrix.size() / 3;
  return {.fx = matrix[0], .fy = matrix[columns + 1], .cx = matrix[2], .cy = matrix[columns + 2]};
}

Rig stereo_rig_of(const Numbers& left, const Numbers& right) {
  Rig rig = rig_of(left);
  rig.baseline_m = (left[3] - right[3]) / rig.fx;
  if (rig.baseline_m == 0) throw InputError("the baseline is zero: both cameras have the same position");
  return rig;
}

/// Lines of a name and its numbers.
class KittiEntries {
 public:
  explicit KittiEntries(std::string_view text) {
    for (std::string_view line : split(text, "\r\n")) {
      const std::string name = lower_case(take_word(line, " \t:=,;\""));
      const auto [entry, fresh] = words_.try_emplace(name, split(line, " \t:=,;\""));
      if (!fresh && entry->second != split(line, " \t:=,;\"")) repeated_.push_back(name);
    }
  }

  /// The first of the names that is there.
  std::optional<Numbers> find(std::initializer_list<std::string> names, std::size_t count) const {
    for (const std::string& name : names) {
      const auto entry = words_.find(lower_case(name));
      if (entry == words_.end()) continue;
      if (std::ranges::count(repeated_, entry->first) > 0) throw InputError("{} is given twice, differently", name);
      Numbers numbers;
      for (const std::string_view word : entry->second) {
        const std::optional<double> number = parse<double>(word);
        if (!number || !std::isfinite(*number)) throw InputError("{} holds '{}', which is not a number", name, word);
        numbers.push_back(*number);
      }
      if (numbers.size() != count) {
        throw InputError("{} needs {} numbers, with decimal points, but has {}", name, count, numbers.size());
      }
      return numbers;
    }
    return std::nullopt;
  }

 private:
  std::map<std::string, std::vector<std::string_view>> words_;
  std::vector<std::string> repeated_;
};

Rig parse_kitti(std::string_view text, KittiPair pair) {
  const KittiEntries entries(text);
  const auto projection = [&](int camera) {
    return entries.find({fmt::format("P{}", camera), fmt::format("P_rect_0{}", camera)}, 12);
  };
  const int camera = pair == KittiPair::kColour && (projection(2) || projection(3)) ? 2 : 0;
  const std::optional<Numbers> left = projection(camera);
  if (!left) {
    if (const std::optional<Numbers> matrix = entries.find({"cam_K"}, 9)) return rig_of(*matrix);
    throw InputError("this is neither a KITTI calibration (it has no P2, P_rect_02 or cam_K) nor a ROS camera_info");
  }
  const std::optional<Numbers> right = projection(camera + 1);
  Rig rig = right ? stereo_rig_of(*left, *right) : rig_of(*left);
  if (const std::optional<Numbers> size = entries.find({fmt::format("S_rect_0{}", camera)}, 2)) {
    rig.size = {cvRound((*size)[0]), cvRound((*size)[1])};
  }
  return rig;
}

struct CameraInfo {
  Numbers matrix;  ///< The projection if there is one, and otherwise the camera matrix.
  cv::Size size;
};

CameraInfo parse_camera_info(std::string_view text) {
  // OpenCV's first line is not valid YAML.
  if (text.starts_with("%YAML:")) take_word(text, "\n");
  try {
    const YAML::Node root = YAML::Load(std::string(text));
    const bool projects = root["projection_matrix"].IsDefined();
    const char* name = projects ? "projection_matrix" : "camera_matrix";
    CameraInfo info{root[name]["data"].as<Numbers>(),
                    {root["image_width"].as<int>(0), root["image_height"].as<int>(0)}};
    if (info.matrix.size() != (projects ? 12 : 9)) throw InputError("{} has {} numbers", name, info.matrix.size());
    return info;
  } catch (const YAML::Exception& error) {
    throw InputError("this is not a valid ROS camera_info ({})", error.what());
  }
}

std::string read_text(const Path& path) {
  const std::string bytes = read_file(path, kMaxBytes + 1);
  if (bytes.size() > kMaxBytes) throw InputError("it is over {} bytes, too large for a calibration", kMaxBytes);
  if (bytes.find('\0') != std::string::npos) throw InputError("a calibration must be UTF-8 text");
  return std::string(without_byte_order_mark(bytes));
}

Rig parse_files(std::span<const Path> paths, KittiPair pair) {
  const std::string text = read_text(paths[0]);
  if (text.find("camera_matrix") == std::string::npos) {
    if (paths.size() > 1) throw InputError("two calibration files must be the ROS camera_info of left and right");
    return parse_kitti(text, pair);
  }
  const CameraInfo left = parse_camera_info(text);
  Rig rig = rig_of(left.matrix);
  if (paths.size() > 1) {
    const CameraInfo right = about_file(paths[1], [&] { return parse_camera_info(read_text(paths[1])); });
    if (left.matrix.size() != 12 || right.matrix.size() != 12) throw InputError("stereo needs a projection_matrix");
    rig = stereo_rig_of(left.matrix, right.matrix);
  }
  rig.size = left.size;
  return rig;
}

}  // namespace

bool is_calibration_file(const Path& path) {
  const std::string extension = extension_of(path);
  return extension == ".txt" || extension == ".yaml" || extension == ".yml";
}

Rig read_calibration(std::span<const Path> paths, KittiPair pair) {
  require(paths.size() == 1 || paths.size() == 2, "a calibration is one file or two, not {}", paths.size());
  return about_file(paths[0], [&] {
    const Rig rig = parse_files(paths, pair);
    rig.validate();
    return rig;
  });
}

std::string encode_calibration(const Rig& rig) {
  const auto line = [&](int camera, double shift) {
    return fmt::format("P{}: {} 0 {} {} 0 {} {} 0 0 0 1 0\n", camera, rig.fx, rig.cx, shift, rig.fy, rig.cy);
  };
  return line(2, 0) + (rig.baseline_m > 0 ? line(3, -rig.fx * rig.baseline_m) : "");
}

}  // namespace terracut
