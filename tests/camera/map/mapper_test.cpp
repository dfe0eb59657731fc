#include "terracut/camera/map/mapper.hpp"

#include <gtest/gtest.h>

#include "camera/drive.hpp"
#include "terracut/camera/map/costmap.hpp"

namespace terracut {
namespace {

World kerb_at(double x_m, double height_m) {
  return {{floor_between(-5, x_m), floor_between(x_m, 12, height_m), wall_at(12)}, false};
}
World open_floor() { return {{floor_between(-5, 12), wall_at(12)}, false}; }
World with_box(World world, double x_m, double y_m = 0) {
  world.blocks.push_back({{x_m, y_m - 0.2, 0}, {x_m + 0.3, y_m + 0.2, 0.4}, {60, 170, 60}});
  return world;
}
int marks(const GroundMap& map, double near, double far) {
  return count_cells(map, GroundMap::kOccupied, near, far, -0.2, 0.2);
}
int free_cells(const GroundMap& map, double near, double far) {
  return count_cells(map, GroundMap::kFree, near, far, -0.2, 0.2);
}

TEST(Mapper, KeepsAKerbInTheBlindZoneAndNeverMovesToItsLevel) {
  for (const double height_m : {-0.1, 0.1}) {
    for (const bool poses : {true, false}) {
      Drive drive;
      GroundMap map;
      for (const double x_m : {0.0, 0.5, 1.0, 1.5, 2.0, 2.3, 2.6})
        map = drive.look(kerb_at(3, height_m), x_m,
                         [&](Frame& frame) { frame.pose = poses ? frame.pose : std::nullopt; });
      EXPECT_EQ(free_cells(map, 0.55, 2), 0) << height_m << " " << poses;
      EXPECT_EQ(marks(map, 0.25, 0.55) >= 7, poses) << height_m;
      EXPECT_EQ(free_cells(map, 0.01, 0.25) > 20, poses) << height_m;
    }
  }
}

TEST(Mapper, LeavesNoTrailBehindAPasserBy) {
  Drive drive;
  for (const double y_m : {0.0, 0.0, 0.0}) EXPECT_GT(marks(drive.look(with_box(open_floor(), 2, y_m), 0), 1.9, 2.1), 5);
  drive.look(with_box(open_floor(), 2, 0.6), 0);
  EXPECT_EQ(marks(drive.look(with_box(open_floor(), 2, 1), 0), 1, 3), 0);
}

TEST(Mapper, CarriesMarksAcrossAJumpInPoseAndDoubtsItsGround) {
  Drive drive;
  for (const double x_m : {1.0, 1.4, 1.8, 2.2}) drive.look(kerb_at(3, -0.1), x_m);
  drive.odometry = drive.odometry * cv::Affine3d(cv::Vec3d(), {-2, 0.5, 0});
  const GroundMap map = drive.look(kerb_at(3, -0.1), 2.6);
  EXPECT_GE(marks(map, 0.25, 0.55), 7);
  EXPECT_EQ(free_cells(map, 0.45, 2), 0);
}

TEST(Mapper, NamesPosesThatContradictTheDepth) {
  const World world = {{floor_between(-5, 12), wall_at(4.5)}, false};
  Drive other_axes;
  other_axes.look(world, 0, [](Frame& frame) { frame.pose = Pose(); });
  EXPECT_NE(other_axes.mapper.pose_check().complaint().find("optical frame"), std::string::npos);

  Drive standing_still;
  Drive sound;
  for (const double x_m : {0.0, 0.6, 1.2, 1.8}) {
    sound.look(world, x_m);
    standing_still.look(world, x_m, [&](Frame& frame) {
      frame.pose = standing_still.last.pose ? standing_still.last.pose : frame.pose;
    });
  }
  EXPECT_NE(standing_still.mapper.pose_check().complaint().find("do not move"), std::string::npos);
  EXPECT_EQ(sound.mapper.pose_check().complaint(), "");
}

TEST(Mapper, SaysUnknownOrMarksWhereDepthIsMissingNearby) {
  const World world = with_box(open_floor(), 2);
  const cv::Mat box = Shot(world).where(kObstacle, 1, 3);
  for (const float reading : {0.0F, -HUGE_VALF}) {
    Drive drive;
    drive.look(open_floor(), 0);
    const GroundMap map = drive.look(world, 0, [&](Frame& frame) { frame.depth_m.setTo(reading, box); });
    EXPECT_EQ(count_cells(map, GroundMap::kFree, 2.1, 2.3, -0.1, 0.1), 0);
    EXPECT_EQ(share(drive.last.mask, kGround, box & (Shot(open_floor()).rendering.depth_m < 4)), 0);
  }
}

TEST(Mapper, MarksAWallThatHidesAllGround) {
  Drive drive;
  drive.look(open_floor(), 0);
  EXPECT_GE(marks(drive.look({{wall_at(0.6)}}, 0), 0.5, 0.7), 7);
}

TEST(Mapper, GivesTheSameMapForACameraThatIsUpsideDown) {
  const World world = with_box(open_floor(), 2, 0.5);
  const GroundMap turned = Drive().look(world, 0, [](Frame& frame) {
    frame = frame.turned_over();
    frame.pose = {frame.pose.value_or(Pose()).world_from_camera * cv::Affine3d(cv::Vec3d(0, 0, CV_PI), {})};
  });
  EXPECT_GE(count_cells(turned, GroundMap::kOccupied, 1.9, 2.1, 0.3, 0.7), 7);
  EXPECT_LT(cv::countNonZero(turned.cells != Drive().look(world, 0).cells), 100);
}

TEST(Mapper, PutsTheSiteInTheWorldAndForgetsWhatIsLongPast) {
  Drive drive;
  drive.mapper.keep_site();
  const World world = with_box({{floor_between(-5, 40)}, false}, 3, 1);
  for (int metre = 0; metre < 20; ++metre) drive.look(world, metre);
  const auto marks_by_the_box = [&](const std::optional<GroundMap>& found) {
    const GroundMap map = found.value_or(GroundMap::unknown(1));
    const cv::Vec3d box = drive.odometry * cv::Vec3d(3, 1, 0);
    return cv::countNonZero(map.cells(cv::Rect(map.cell_at(box[0] - 0.3, box[1] + 0.3), cv::Size(12, 12))) ==
                            GroundMap::kOccupied);
  };
  EXPECT_GE(marks_by_the_box(drive.mapper.site().value_or(SiteMap()).map()), 7);
  EXPECT_EQ(marks_by_the_box(drive.mapper.around()), 0);
}

TEST(Costmap, GradesSlopesAndKeepsWhatIsInferredApart) {
  Block ramp = floor_between(2, 4);
  ramp.slope_degrees = 16;
  const GroundMap sloping = Drive().look({{floor_between(-1, 2), ramp}, false}, 0);
  const GroundMap flat = Drive().look(open_floor(), 0, [](Frame& frame) { frame.depth_m.setTo(0, frame.depth_m > 3); });
  const auto cost_at = [](const GroundMap& map, double x_m) {
    return Costmap::of(map, {}).costs(GroundMap::kCells / 2, map.cell_at(x_m, 0).x);
  };
  EXPECT_EQ(cost_at(sloping, 1.5), Costmap::kFree);
  EXPECT_NEAR(cost_at(sloping, 3), 39, 10);
  EXPECT_NEAR(sloping.heights_m(sloping.cell_at(3, 0)), 0.287, 0.03);
  EXPECT_EQ(cost_at(flat, 2.5), Costmap::kFree);
  EXPECT_EQ(cost_at(flat, 3.5), Costmap::kInferredGround);
}

}  // namespace
}  // namespace terracut
