#include <gmock/gmock.h>

#include "terracut/io/calibration_file.hpp"

namespace terracut {
namespace {

using testing::ElementsAre;

Calibration parse(const std::string& text, const CalibrationHints& hints = {}) {
  return parse_calibration({&text, 1}, hints);
}

/// Camera 2 is 0.06 m to the left of camera 0, and 0.01 m behind it.
const std::string kKittiCameras =
    "P0: 700 0 600 0 0 700 180 0 0 0 1 0\nP1: 700 0 600 -350 0 700 180 0 0 0 1 0\n"
    "P2: 700 0 600 48 0 700 180 1.8 0 0 1 0.01\nP3: 700 0 600 -302 0 700 180 1.8 0 0 1 0.01\n";

TEST(Calibration, PlacesKittisLidarInTheChosenCamera) {
  const cv::Vec3d ahead_of_lidar(10, 0, 0);
  const std::string odometry = kKittiCameras + "Tr: 0 -1 0 0 0 0 -1 -0.1 1 0 0 -0.3\n";
  // The same place, through a raw camera that is rolled a quarter turn.
  const std::string object =
      kKittiCameras + "R0_rect: 0 -1 0 1 0 0 0 0 1\nTr_velo_to_cam: 0 0 -1 -0.1 0 1 0 0 1 0 0 -0.3\n";
  for (const std::string& text : {odometry, object}) {
    const Calibration colour = parse(text);
    EXPECT_LT(cv::norm(colour.camera_from_reference.translation() - cv::Vec3d(0.06, 0, 0.01)), 1e-9);
    EXPECT_LT(cv::norm(colour.camera_from_lidar.value() * ahead_of_lidar - cv::Vec3d(0.06, -0.1, 9.71)), 1e-9);
    const Calibration grey = parse(text, {.grey_pair = true});
    EXPECT_LT(cv::norm(grey.camera_from_lidar.value() * ahead_of_lidar - cv::Vec3d(0, -0.1, 9.7)), 1e-9);
  }
  EXPECT_FALSE(parse(kKittiCameras).camera_from_lidar);
}

TEST(Calibration, GivesItsLensesWhereABadBaselineIsNotNeeded) {
  for (const std::string shift : {"0", "350"}) {
    const std::string text = "P2: 700 0 600 0 0 700 180 0 0 0 1 0\nP3: 700 0 600 " + shift + " 0 700 180 0 0 0 1 0\n";
    EXPECT_THROW(parse(text), InputError);
    const Calibration calibration = parse(text, {.needs_baseline = false});
    EXPECT_EQ(calibration.rig.fx, 700);
    EXPECT_EQ(calibration.rig.baseline_m, 0);
    EXPECT_THAT(calibration.baseline_caveat, testing::HasSubstr("--baseline"));
  }
}

Lens zed_lens(const std::string& coefficients, const std::string& more = "") {
  const std::string camera = "fx=700\ncx=640\ncy=360\n" + coefficients;
  return parse("[LEFT_CAM_HD]\n" + camera + "[RIGHT_CAM_HD]\n" + camera + more + "[STEREO]\nBaseline=63\n")
      .rig.left.value();
}

TEST(Calibration, TellsAZedsLensByItsCoefficients) {
  const Lens wide = zed_lens("k1=0.1\nk2=0.2\nk3=0.3\nk4=0.4\n");
  EXPECT_TRUE(wide.fisheye);
  EXPECT_THAT(wide.distortion, ElementsAre(0.1, 0.2, 0.3, 0.4));
  const Lens plain = zed_lens("k1=0.1\nk2=0.2\n");
  EXPECT_FALSE(plain.fisheye);
  EXPECT_THAT(plain.distortion, ElementsAre(0.1, 0.2, 0, 0, 0));
  const Lens rational = zed_lens("k1=0.1\n", "[LEFT_DISTO]\nk1=1\nk2=2\nk3=3\nk4=4\nk5=5\nk6=6\np1=7\np2=8\n");
  EXPECT_FALSE(rational.fisheye);
  EXPECT_THAT(rational.distortion, ElementsAre(1, 2, 7, 8, 3, 4, 5, 6));
}

}  // namespace
}  // namespace terracut
