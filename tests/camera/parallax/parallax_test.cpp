#include <gtest/gtest.h>

#include <opencv2/imgproc.hpp>

#include "camera/drive.hpp"
#include "parallax/epipolar_search.hpp"

namespace terracut {
namespace {

cv::Mat1b blotches(int seed) {
  cv::Mat1b image(96, 96);
  cv::RNG(seed).fill(image, cv::RNG::UNIFORM, 0, 256);
  cv::GaussianBlur(image, image, {}, 1);
  return image;
}

TEST(EpipolarSearch, FindsAKnownShiftWhateverTheExposure) {
  Random random(1);
  int found = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const float angle = random.uniform(0, 6.3F);
    const cv::Point2f direction(std::cos(angle), std::sin(angle));
    const cv::Point2f shift = random.uniform(1, 20) * direction;
    const cv::Mat1b image = blotches(trial + 1);
    cv::Mat1b moved;
    cv::warpAffine(image, moved, cv::Matx23f(1, 0, shift.x, 0, 1, shift.y), image.size());
    const auto match = EpipolarSearch(contrast_of(image), contrast_of(moved * 0.7 + 20)).find({44, 44}, direction, 24);
    if (!match) continue;
    ++found;
    EXPECT_LT(cv::norm(match->shift - shift), 0.35) << trial;
  }
  EXPECT_GE(found, 90);
}

TEST(EpipolarSearch, FindsNothingInAnotherImageOrOnAFence) {
  cv::Mat1b fence(96, 96);
  fence.forEach([](std::uint8_t& grey, const int* at) { grey = at[1] % 6 < 3 ? 60 : 180; });
  EXPECT_FALSE(EpipolarSearch(contrast_of(fence), contrast_of(fence)).find({44, 44}, {1, 0}, 24));
  int found = 0;
  for (int seed = 1; seed <= 100; ++seed)
    found += EpipolarSearch(contrast_of(blotches(seed)), contrast_of(blotches(seed + 100)))
                 .find({44, 44}, {1, 0}, 24)
                 .has_value();
  // A few chance matches do no harm, since one that no neighbour agrees with is dropped.
  EXPECT_LE(found, 10);
}

/// A wall past the depth range, with the floor's own colour.
World paved_wall_at(double x_m) {
  return {{floor_between(-5, 30),
           {{x_m, -30, 0}, {x_m + 1, 30, 3}, floor_between(0, 1).colour},
           {{2, 1, 0}, {3, 1.3, 1}, {60, 170, 60}}},
          false};
}

TEST(Parallax, PlacesAWallPastTheRangeAndEndsFreeSpaceBeforeIt) {
  Drive drive;
  GroundMap map;
  for (const double x_m : {0.0, 0.4, 0.8, 1.2}) map = drive.look(paved_wall_at(9.2), x_m);
  EXPECT_GT(count_cells(map, GroundMap::kOccupied, 7, 9, -5, -2), 20);
  EXPECT_EQ(count_cells(map, GroundMap::kOccupied, 2.5, 6.5, -4, 0), 0);
  EXPECT_EQ(count_cells(map, GroundMap::kFree, 9, 25, -5, 5), 0);
}

TEST(Parallax, NeedsPosesAndTravelInMuchTheSameDirection) {
  const auto measures = [](double x_m, const std::function<void(Frame&)>& change) {
    Drive drive;
    drive.look(paved_wall_at(8), 0);
    drive.look(paved_wall_at(8), x_m, change);
    return drive.last.verdict.parallax.cell_px > 0;
  };
  EXPECT_TRUE(measures(0.4, {}));
  EXPECT_FALSE(measures(0.05, {}));
  EXPECT_FALSE(measures(0.4, [](Frame& frame) { frame.pose.reset(); }));
  EXPECT_FALSE(measures(0.4, [](Frame& frame) {
    frame.pose = {frame.pose.value_or(Pose()).world_from_camera * cv::Affine3d(cv::Vec3d(0, 1, 0), {})};
  }));
}

}  // namespace
}  // namespace terracut
