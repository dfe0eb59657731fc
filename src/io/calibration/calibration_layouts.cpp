#include "calibration/calibration_layouts.hpp"

#include "files/text.hpp"

namespace terracut {
namespace {

using Prefix = std::string;

constexpr std::string_view kMatrixNames = "camera_matrix cameramatrix k";
constexpr std::string_view kDistortionNames = "distortion_coefficients distortion_coeffs dist_coeffs distcoeffs d";

cv::Matx33d pinhole(double fx, double fy, double cx, double cy) { return {fx, 0, cx, 0, fy, cy, 0, 0, 1}; }

cv::Matx33d pinhole_in(const Entries& entries, const Prefix& at) {
  const double fx = entries.number(at, "fx");
  return pinhole(fx, entries.number(at, "fy", fx), entries.number(at, "cx"), entries.number(at, "cy"));
}

cv::Size size_in(const Entries& entries, const Prefix& at) {
  if (const Numbers both = entries.numbers(at, "resolution image_size imagesize size", 2); !both.empty())
    return {cvRound(both[0]), cvRound(both[1])};
  return {cvRound(entries.number(at, "image_width width", 0)), cvRound(entries.number(at, "image_height height", 0))};
}

/// Rectification is left out, or all zero, where there is none.
cv::Matx33d rotation_of(const Numbers& values) {
  return std::ranges::count(values, 0) == std::ssize(values) ? cv::Matx33d::eye() : cv::Matx33d(values.data());
}

/// From 3 or 4 rows of 4.
cv::Affine3d pose_of(const Numbers& values) {
  if (values.size() != 12 && values.size() != 16)
    throw InputError("a camera's pose needs 12 or 16 numbers, with decimal points, but has {}", values.size());
  const cv::Matx34d matrix(values.data());
  return {matrix.get_minor<3, 3>(0, 0), {matrix(0, 3), matrix(1, 3), matrix(2, 3)}};
}

bool is_fisheye(const std::string& model) {
  for (const char* name : {"equidistant", "equi", "fisheye", "kannalabrandt8", "kannala_brandt"}) {
    if (model == name) return true;
  }
  for (const char* name :
       {"", "none", "pinhole", "rectified", "radtan", "radial-tangential", "plumb_bob", "rational_polynomial"}) {
    if (model == name) return false;
  }
  throw InputError("the lens model '{}' is not supported: calibrate with a radial-tangential or an equidistant one",
                   model);
}

/// Four coefficients may be of either model. No pinhole lens is that wide, or has tangential terms that large.
bool seems_fisheye(const Numbers& matrix, const Numbers& distortion) {
  if (distortion.size() != 4 || std::ranges::count(distortion, 0) == 4) return false;
  return matrix[0] < 0.8 * matrix[2] || std::max(std::abs(distortion[2]), std::abs(distortion[3])) > 0.008;
}

std::string model_in(const Entries& entries, const Prefix& at) {
  if (entries.has("", "fisheye_model camera.fx"))
    return entries.number("", "fisheye_model", 0) != 0 ? "fisheye" : "pinhole";
  return entries.word(at, "distortion_model");
}

StatedCamera ros_camera(const Entries& entries, const Prefix& at) {
  return {opencv_lens(entries.required(at, kMatrixNames, 9), entries.numbers(at, kDistortionNames),
                      model_in(entries, at), entries.numbers(at, "rectification_matrix r", 9)),
          size_in(entries, at), entries.numbers(at, "projection_matrix p", 12)};
}

/// EuRoC's files have the same names for a lens.
StatedCamera kalibr_camera(const Entries& entries, const Prefix& at) {
  const bool fisheye = is_fisheye(entries.word(at, "camera_model")) || is_fisheye(entries.word(at, "distortion_model"));
  const Numbers values = entries.required(at, "intrinsics", 4);
  const Lens lens{pinhole(values[0], values[1], values[2], values[3]), entries.numbers(at, kDistortionNames), fisheye};
  StatedCamera camera{lens, size_in(entries, at)};
  if (entries.has(at, "t_bs t_imu_cam")) camera.pose = pose_of(entries.numbers(at, "t_bs t_imu_cam"));
  if (entries.has(at, "t_cam_imu")) camera.pose = pose_of(entries.numbers(at, "t_cam_imu")).inv();
  return camera;
}

StatedCameras read_kalibr(const Entries& entries) {
  StatedCameras cameras{"Kalibr", kalibr_camera(entries, "cam0.")};
  if (entries.has("cam1.", "intrinsics")) cameras.right = kalibr_camera(entries, "cam1.");
  if (cameras.right && entries.has("cam1.", "t_cn_cnm1"))
    cameras.right->pose = cameras.left.pose * pose_of(entries.numbers("cam1.", "t_cn_cnm1")).inv();
  return cameras;
}

std::string opencv_names(std::string_view stems, int camera) {
  std::string names;
  for (const std::string_view stem : split(stems)) {
    names += fmt::format("{0}{1} {0}_{1} {0}_{2} {0}{3} {0}_{3} ", stem, camera, camera == 1 ? "left" : "right",
                         camera == 1 ? 'l' : 'r');
  }
  return names;
}

StatedCameras read_opencv_pair(const Entries& entries) {
  const auto camera = [&](int number) {
    return StatedCamera{
        opencv_lens(entries.required("", opencv_names("m k cameramatrix camera_matrix", number), 9),
                    entries.numbers("", opencv_names("d distcoeffs dist_coeffs", number)), model_in(entries, ""),
                    entries.numbers("", opencv_names("r", number), 9)),
        size_in(entries, ""),
        entries.has("", opencv_names("r", number)) ? entries.numbers("", opencv_names("p", number), 12) : Numbers()};
  };
  if (!entries.has("", opencv_names("m k cameramatrix camera_matrix", 1)) || !entries.has("", "t")) {
    throw InputError(
        "OpenCV's stereo calibration needs both its intrinsics (M1, D1, M2, D2) and its extrinsics (R, T): give both "
        "files");
  }
  StatedCameras cameras{"OpenCV", camera(1), camera(2), std::nullopt};
  const cv::Vec3d shift(entries.required("", "t", 3).data());
  const bool vector = entries.numbers("", "r").size() == 3;
  const Numbers turn = entries.required("", "r", vector ? 3 : 9);
  cameras.right->pose =
      (vector ? cv::Affine3d(cv::Vec3d(turn.data()), shift) : cv::Affine3d(cv::Matx33d(turn.data()), shift)).inv();
  return cameras;
}

Numbers coefficients_in(const Entries& entries, const Prefix& at, bool fisheye) {
  Numbers values;
  for (const char* name : fisheye ? std::vector{"k1", "k2", "k3", "k4"} : std::vector{"k1", "k2", "p1", "p2", "k3"})
    values.push_back(entries.number(at, name, 0));
  return values;
}

StatedCameras read_orb_slam(const Entries& entries) {
  const bool fisheye = is_fisheye(entries.word("camera.", "type"));
  const auto camera = [&](const Prefix& at) {
    const Lens lens{pinhole_in(entries, at), coefficients_in(entries, at, fisheye), fisheye};
    return StatedCamera{lens, size_in(entries, "camera.")};
  };
  StatedCameras cameras{"ORB-SLAM", camera(entries.has("camera1.", "fx") ? "camera1." : "camera.")};
  if (const double factor = entries.number("", "depthmapfactor rgbd.depthmapfactor", 0); factor > 1)
    cameras.metres_per_depth_unit = 1 / factor;
  if (entries.has("left.", "k")) {
    cameras.left = ros_camera(entries, "left.");
    cameras.right = ros_camera(entries, "right.");
  } else if (entries.has("", "stereo.t_c1_c2 tlr")) {
    cameras.right = camera("camera2.");
    cameras.right->pose = pose_of(entries.numbers("", "stereo.t_c1_c2 tlr"));
  } else if (entries.has("", "stereo.b camera.bf")) {
    cameras.right = cameras.left;
    cameras.right->pose.translation(
        {entries.number("stereo.", "b", entries.number("camera.", "bf", 0) / cameras.left.lens.matrix(0, 0)), 0, 0});
  }
  return cameras;
}

/// A ZED's wide lenses have k1 to k4 of the equidistant model. The others have tangential terms, or fewer radial ones.
Lens zed_lens(const Entries& entries, const cv::Matx33d& matrix, const Prefix& at) {
  const bool fisheye = entries.has(at, "k4") && !entries.has(at, "p1 p2 k5 k6");
  Lens lens{matrix, coefficients_in(entries, at, fisheye), fisheye};
  if (!fisheye && entries.has(at, "k4 k5 k6")) {
    for (const char* name : {"k4", "k5", "k6"}) lens.distortion.push_back(entries.number(at, name, 0));
  }
  return lens;
}

StatedCameras read_zed(const Entries& entries, cv::Size image) {
  const std::pair<std::string, cv::Size> modes[] = {{"hd", {1280, 720}},       {"2k", {2208, 1242}},
                                                    {"fhd", {1920, 1080}},     {"vga", {672, 376}},
                                                    {"fhd1200", {1920, 1200}}, {"svga", {960, 600}}};
  const auto* mode = std::ranges::find_if(modes, [&](const auto& each) {
    return (image.empty() || each.second == image) && entries.has("left_cam_" + each.first, ".fx");
  });
  if (mode == std::end(modes))
    throw InputError("the calibration is for other resolutions: it has none for {}x{}", image.width, image.height);
  const auto camera = [&](const Prefix& side) {
    const Prefix at = side + "_cam_" + mode->first + ".";
    // The maker's own software prefers this section, which holds a closer fit for all resolutions.
    const Prefix closer = side + "_disto.";
    return StatedCamera{zed_lens(entries, pinhole_in(entries, at), entries.has(closer, "k1") ? closer : at),
                        mode->second};
  };
  const auto stereo = [&](const std::string& name) {
    return entries.number("stereo.", fmt::format("{0}_{1} {0}", name, mode->first), 0);
  };
  StatedCameras cameras{"ZED", camera("left"), camera("right"), 0.001};
  cameras.right->pose = cv::Affine3d(cv::Vec3d(stereo("rx"), stereo("cv"), stereo("rz")),
                                     -cv::Vec3d(entries.number("stereo.", "baseline"), stereo("ty"), stereo("tz")))
                            .inv();
  return cameras;
}

StatedCamera boofcv_camera(const Entries& entries, const Prefix& at) {
  const std::string model = entries.word(at, "model");
  Numbers radial = entries.numbers(at, "radial_tangential.radial");
  if ((model != "pinhole" && model != "pinhole_radial_tangential") || radial.size() > 3) {
    throw InputError("BoofCV's lens model '{}' is not supported: calibrate with Brown's, with up to three radial terms",
                     model);
  }
  radial.resize(3);
  radial.insert(radial.begin() + 2,
                {entries.number(at, "radial_tangential.t1", 0), entries.number(at, "radial_tangential.t2", 0)});
  const Lens lens{pinhole_in(entries, at + "pinhole."), radial};
  return {lens, size_in(entries, at + "pinhole.")};
}

StatedCameras read_boofcv_pair(const Entries& entries) {
  const Prefix at = "righttoleft.";
  const cv::Vec3d position(entries.number(at, "x"), entries.number(at, "y"), entries.number(at, "z"));
  // Its targets are measured in millimetres or in metres, and no rig is 20 m wide.
  StatedCameras cameras{"BoofCV", boofcv_camera(entries, "left."), boofcv_camera(entries, "right."),
                        cv::norm(position) > 20 ? std::optional(0.001) : std::nullopt};
  cameras.right->pose = {cv::Matx33d(entries.required(at, "rotation", 9).data()), position};
  return cameras;
}

StatedCameras read_middlebury(const Entries& entries) {
  const auto camera = [&](const char* name) {
    return StatedCamera{{cv::Matx33d(entries.required("", name, 9).data())}, size_in(entries, "")};
  };
  StatedCameras cameras{"Middlebury", camera("cam0"), camera("cam1"), 0.001};
  cameras.right->pose.translation({entries.number("", "baseline"), 0, 0});
  return cameras;
}

std::optional<StatedCamera> kitti_camera(const Entries& entries, int number, cv::Size image) {
  const Numbers projection = entries.numbers("", fmt::format("p{0} p_rect_0{0}", number), 12);
  if (projection.empty()) return std::nullopt;
  const auto numbers = [&](const char* name, std::size_t count) {
    return entries.numbers(name, fmt::format("_0{}", number), count);
  };
  const auto size = [&](const char* name) {
    return numbers(name, 2).empty() ? cv::Size() : cv::Size(cvRound(numbers(name, 2)[0]), cvRound(numbers(name, 2)[1]));
  };
  if (!image.empty() && image == size("s") && image != size("s_rect") && !numbers("k", 9).empty()) {
    return StatedCamera{opencv_lens(numbers("k", 9), numbers("d", 5), "pinhole", numbers("r_rect", 9)), image,
                        projection};
  }
  const Lens ideal{cv::Matx34d(projection.data()).get_minor<3, 3>(0, 0)};
  return StatedCamera{ideal, size("s_rect"), projection};
}

/// Odometry's Tr ends in the rectified camera 0. The other sets state the raw camera 0, and its rectification apart.
std::optional<cv::Affine3d> kitti_reference_from_lidar(const Entries& entries) {
  if (entries.has("", "tr")) return pose_of(entries.numbers("", "tr"));
  const cv::Affine3d rectify(rotation_of(entries.numbers("", "r0_rect r_rect r_rect_00", 9)), cv::Vec3d());
  if (const char* names = "tr_velo_to_cam tr_velo_cam"; entries.has("", names))
    return rectify * pose_of(entries.numbers("", names));
  if (!entries.has("velo_to_cam.", "r")) return std::nullopt;
  return rectify * cv::Affine3d(cv::Matx33d(entries.required("velo_to_cam.", "r", 9).data()),
                                cv::Vec3d(entries.required("velo_to_cam.", "t", 3).data()));
}

/// Each of KITTI's projections is K [I | t], where t takes a point from camera 0 to that camera.
void place_kitti_camera(const Entries& entries, StatedCameras& cameras) {
  const cv::Matx34d projection(cameras.left.projection.data());
  cameras.camera_from_reference.translation(projection.get_minor<3, 3>(0, 0).inv() *
                                            cv::Vec3d(projection(0, 3), projection(1, 3), projection(2, 3)));
  if (const std::optional<cv::Affine3d> reference_from_lidar = kitti_reference_from_lidar(entries))
    cameras.camera_from_lidar = cameras.camera_from_reference * *reference_from_lidar;
}

StatedCameras read_kitti(const Entries& entries, const CalibrationHints& hints) {
  const int number = !hints.grey_pair && entries.has("", "p2 p3 p_rect_02 p_rect_03") ? 2 : 0;
  if (const auto left = kitti_camera(entries, number, hints.image)) {
    StatedCameras cameras{"KITTI", *left, kitti_camera(entries, number + 1, hints.image)};
    place_kitti_camera(entries, cameras);
    return cameras;
  }
  if (entries.has("", "cam_k")) return {"KITTI", {{cv::Matx33d(entries.required("", "cam_k", 9).data())}}};
  throw InputError(
      "this is no calibration from KITTI (it has no P2, P_rect_02 or cam_K), ROS, OpenCV, Kalibr, EuRoC, ORB-SLAM, "
      "ZED, BoofCV or Middlebury");
}

std::optional<StatedCameras> read_one_camera(const Entries& entries) {
  if (entries.has("", kMatrixNames))
    return StatedCameras{entries.has("", "projection_matrix p") ? "ROS" : "OpenCV", ros_camera(entries, "")};
  if (entries.has("", "intrinsics")) return StatedCameras{"EuRoC", kalibr_camera(entries, "")};
  if (entries.has("pinhole.", "fx")) return StatedCameras{"BoofCV", boofcv_camera(entries, "")};
  return std::nullopt;
}

StatedCameras read_any(std::span<const Entries> files, const CalibrationHints& hints) {
  if (std::optional<StatedCameras> cameras = read_one_camera(files[0])) {
    if (files.size() == 1) return *cameras;
    const std::optional<StatedCameras> other = read_one_camera(files[1]);
    if (!other) throw InputError("it is of one camera, so the second file must be of the other");
    cameras->right = other->left;
    return *cameras;
  }
  Entries entries = files[0];
  if (files.size() > 1) entries.merge(files[1]);
  if (entries.has("", opencv_names("m k cameramatrix camera_matrix", 1) + "t") &&
      !entries.has("", "p_rect_00 p_rect_02 p0 p3"))
    return read_opencv_pair(entries);
  if (files.size() > 1)
    throw InputError(
        "two calibration files must be of the left and the right camera, or OpenCV's intrinsics and extrinsics");
  if (entries.has("cam0.", "intrinsics")) return read_kalibr(entries);
  if (entries.has("", "camera.fx camera1.fx")) return read_orb_slam(entries);
  if (entries.has("left_cam_", "hd.fx fhd.fx 2k.fx vga.fx fhd1200.fx svga.fx")) return read_zed(entries, hints.image);
  if (entries.has("left.pinhole.", "fx")) return read_boofcv_pair(entries);
  if (entries.has("", "cam0")) return read_middlebury(entries);
  return read_kitti(entries, hints);
}

}  // namespace

Lens opencv_lens(const Numbers& matrix, const Numbers& distortion, const std::string& model, const Numbers& rotation) {
  return {cv::Matx33d(matrix.data()), distortion, model.empty() ? seems_fisheye(matrix, distortion) : is_fisheye(model),
          rotation_of(rotation)};
}

StatedCameras read_layout(std::span<const Entries> files, const CalibrationHints& hints) {
  StatedCameras cameras = read_any(files, hints);
  const auto names_model = [](const Entries& entries) { return !model_in(entries, "").empty(); };
  cameras.lens_guessed = cameras.layout == "OpenCV" && cameras.left.lens.distortion.size() == 4 &&
                         std::ranges::none_of(files, names_model);
  return cameras;
}

}  // namespace terracut
