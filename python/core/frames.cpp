#include "frames.hpp"

#include "terracut/io/pose_file.hpp"
#include "terracut/stream/pairer.hpp"

namespace terracut::python {
namespace {

template <class Value>
Value field(nb::handle object, const char* name) {
  return nb::cast<Value>(object.attr(name));
}

/// ROS 1 names the matrices in capitals.
std::vector<double> numbers_of(nb::handle info, std::string name) {
  if (!nb::hasattr(info, name.c_str())) name[0] = static_cast<char>(std::toupper(name[0]));
  std::vector<double> numbers;
  for (const nb::handle number : nb::object(info.attr(name.c_str()))) numbers.push_back(nb::cast<double>(number));
  return numbers;
}

template <class Matrix>
Matrix matrix_of(nb::handle info, const char* name) {
  const std::vector<double> numbers = numbers_of(info, name);
  if (numbers.size() != Matrix::channels) throw InputError("camera_info's {} has {} numbers", name, numbers.size());
  return Matrix(numbers.data());
}

/// Nothing for a camera that was never calibrated.
std::optional<CameraInfo> camera_info_of(nb::handle info) {
  if (info.is_none() || matrix_of<cv::Matx33d>(info, "k")(0, 0) == 0) return std::nullopt;
  const auto whole = [](nb::handle object, const char* name) {
    return static_cast<int>(std::min<std::int64_t>(field<std::int64_t>(object, name), 1 << 20));
  };
  const nb::object roi = info.attr("roi");
  return CameraInfo{{whole(info, "width"), whole(info, "height")},
                    field<std::string>(info, "distortion_model"),
                    numbers_of(info, "d"),
                    matrix_of<cv::Matx33d>(info, "k"),
                    matrix_of<cv::Matx33d>(info, "r"),
                    matrix_of<cv::Matx34d>(info, "p"),
                    {whole(info, "binning_x"), whole(info, "binning_y")},
                    {whole(roi, "x_offset"), whole(roi, "y_offset"), whole(roi, "width"), whole(roi, "height")}};
}

std::optional<cv::Affine3d> pose_of(nb::handle value) {
  if (value.is_none()) return std::nullopt;
  std::vector<double> numbers = vector_of(nb::cast<Packed<double>>(value));
  if (numbers.size() == 16) numbers.resize(12);
  std::optional<cv::Affine3d> pose = pose_from_numbers(numbers);
  if (!pose) throw InputError("a pose must be a 4x4 rigid transform, or x, y, z and a quaternion's x, y, z and w");
  return pose;
}

cv::Mat mat_or_empty(nb::handle value) {
  return value.is_none() ? cv::Mat() : mat_of(nb::cast<PackedArray>(value, false));
}

Picture picture_of(nb::handle value) {
  if (value.is_none()) return {};
  return {mat_or_empty(value[0]), nb::cast<std::string>(value[1])};
}

}  // namespace

RosCamera ros_camera_of(nb::handle camera) {
  using enum RosCamera::Partner;
  const std::map<std::string, RosCamera::Partner> partners = {{"right", kRight}, {"depth", kDepth}, {"lidar", kLidar}};
  const std::optional<cv::Affine3d> place = pose_of(camera.attr("image_from_partner"));
  return {partners.at(field<std::string>(camera, "partner")), field<std::string>(camera, "image_topic"),
          field<std::string>(camera, "image_frame_id"),       field<std::string>(camera, "partner_frame_id"),
          camera_info_of(camera.attr("image_info")),          camera_info_of(camera.attr("partner_info")),
          place ? std::optional(place->matrix) : std::nullopt};
}

RawFrame raw_frame_of(nb::handle frame) {
  RawFrame raw{.left = picture_of(frame.attr("left")),
               .right = picture_of(frame.attr("right")),
               .depth = mat_or_empty(frame.attr("depth")),
               .disparity = mat_or_empty(frame.attr("disparity")),
               .features = mat_or_empty(frame.attr("features")),
               .time_s = field<std::optional<double>>(frame, "time")};
  if (const std::optional<cv::Affine3d> pose = pose_of(frame.attr("pose"))) raw.pose = Pose{*pose};
  if (const nb::object sweep = frame.attr("lidar"); !sweep.is_none()) {
    const auto values = nb::cast<Packed<float>>(sweep);
    std::vector<cv::Vec3f>& points = raw.sweep.emplace();
    for (std::size_t at = 0; at + 2 < values.size(); at += 3) points.emplace_back(values.data() + at);
  }
  return raw;
}

void bind_frames(nb::module_& module) {
  using Messages = Pairer<nb::object>;
  nb::class_<Messages>(module, "Pairer")
      .def("__init__",
           [](Messages* self, double tolerance_s, std::size_t most_waiting) {
             new (self) Messages({.tolerance = tolerance_s, .most_waiting = most_waiting});
           })
      .def("add",
           [](Messages& pairer, int side, std::int64_t time_ns, nb::object item) {
             pairer.add(side == 0 ? Messages::kImage : Messages::kPartner, time_ns * 1e-9L, std::move(item));
           })
      .def(
          "pairs",
          [](Messages& pairer, bool patient) {
            nb::list pairs;
            while (const auto pair = pairer.next(patient)) pairs.append(*pair);
            return pairs;
          },
          nb::arg("patient"))
      .def_prop_ro("paired", &Messages::paired)
      .def_prop_ro("dropped", &Messages::dropped)
      .def_prop_ro("waiting", &Messages::waiting);
}

}  // namespace terracut::python
