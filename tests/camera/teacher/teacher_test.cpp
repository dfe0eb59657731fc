#include <gtest/gtest.h>

#include "camera/scenes.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

Segmentation first_look(const Shot& shot, const Robot& robot = {}) {
  return Segmenter({}, {.robot = robot}).process(shot.frame);
}

World ramp(double degrees) {
  Block slope = floor_between(2.5, 6);
  slope.slope_degrees = degrees;
  return {{floor_between(-1, 2.5), slope, wall_at(7)}};
}

TEST(Teacher, FindsHeightAndPitchFromStereo) {
  const Shot shot(World::street(0), {{0, 0, 1.3}, 5}, {420, 420, 319.5, 179.5, 0.3, {640, 360}});
  for (const Preset preset : {Preset::kDefault, Preset::kClassic}) {
    Segmenter segmenter({.preset = preset});
    const Segmentation result = segmenter.process(shot.frame);
    const GroundFix fix = segmenter.model().ground.value_or(GroundFix());
    EXPECT_NEAR(fix.camera_height(), 1.3, 0.04);
    EXPECT_NEAR(fix.down()[2], std::sin(5 * CV_PI / 180), 0.01);
    EXPECT_GT(share(result.teacher, kGround, shot.where(kGround, 0, 12)), 0.8);
    EXPECT_LT(share(result.teacher, kGround, shot.where(kObstacle, 0.1, 12)), 0.08);
  }
}

TEST(Teacher, TeachesNothingWhereStereoHasNoTexture) {
  Shot shot(World::street(0), {{0, 0, 1.3}, 5}, {420, 420, 319.5, 179.5, 0.3, {640, 360}});
  for (cv::Mat* image : {&shot.frame.left, &shot.frame.right}) image->rowRange(260, 300).setTo(255);
  const cv::Mat1b teacher = first_look(shot).teacher;
  EXPECT_EQ(cv::countNonZero(teacher.rowRange(265, 295)), 0);
  EXPECT_GT(cv::countNonZero(teacher.rowRange(310, 340) == kGround), 10'000);
}

TEST(Teacher, FollowsARampOf15Degrees) {
  const Shot shot(ramp(15));
  const Segmentation result = first_look(shot);
  EXPECT_GT(share(result.teacher, kGround, shot.where(kGround, 2.7, 5.3)), 0.9);
  EXPECT_GT(share(result.mask, kGround, shot.where(kGround)), 0.95);
  EXPECT_EQ(cell(make_map(result, {}), 4.5, 0), GroundMap::kFree);
}

TEST(Teacher, RefusesARampThatIsTooSteepForTheRobot) {
  const Shot shot(ramp(15));
  EXPECT_LT(share(first_look(shot, {.slope_degrees = 8}).mask, kGround, shot.where(kGround, 3.2, 5.3)), 0.02);
  const Shot steep(ramp(35));
  EXPECT_LT(share(first_look(steep).mask, kGround, steep.where(kGround, 2.7, 5)), 0.02);
}

TEST(Teacher, LabelsAWallDownToItsFoot) {
  const Shot shot({{floor_between(-1, 4), wall_at(3)}});
  const Segmentation result = first_look(shot);
  EXPECT_LT(share(result.mask, kGround, shot.where(kObstacle)), 0.002);
  EXPECT_GT(share(result.mask, kGround, shot.where(kGround)), 0.97);
}

TEST(Teacher, CallsADitchNotGroundAndMapsItsNearEdge) {
  Block bottom = floor_between(1.5, 4, -0.4);
  bottom.ground = false;
  const Shot shot({{floor_between(-1, 1.5), bottom, floor_between(4, 9), wall_at(9)}});
  const Segmentation result = first_look(shot);
  EXPECT_LT(share(result.mask, kGround, shot.where(kObstacle, 1.5, 4.2)), 0.03);
  const GroundMap map = make_map(result, {});
  EXPECT_EQ(cell(map, 1.2, 0), GroundMap::kFree);
  EXPECT_GE(count_cells(map, GroundMap::kOccupied, 1.3, 1.6, -0.5, 0.5), 19);
  EXPECT_EQ(count_cells(map, GroundMap::kFree, 1.6, 3.9, -0.5, 0.5), 0);
}

TEST(Teacher, NeverTakesACeilingForTheFloor) {
  const Block ceiling{{-1, -2, 1.2}, {12, 2, 1.4}, {120, 125, 130}};
  const Block left{{-1, 1.2, 0}, {12, 1.4, 2}, {170, 190, 200}};
  const Block right{{-1, -1.4, 0}, {12, -1.2, 2}, {170, 190, 200}};
  const Shot shot({{floor_between(-1, 12), ceiling, left, right, wall_at(12)}, false}, {{0, 0, 0.5}, -10});
  const Segmentation result = first_look(shot);
  EXPECT_LT(share(result.mask, kGround, shot.where(kObstacle)), 0.01);
  EXPECT_GT(share(result.mask, kGround, shot.where(kGround)), 0.85);
}

TEST(Teacher, NeverTakesATableForTheFloor) {
  const Block table{{1.2, -0.8, 0.7}, {2.4, 0.8, 0.75}, {120, 125, 130}};
  const World room{{floor_between(-1, 7), table, wall_at(7)}, false};
  Segmenter segmenter;
  for (const double advance : {0.0, 0.6, 1.0}) {
    const Shot shot(room, {{advance, 0, 1.15}, 25});
    const Segmentation result = segmenter.process(shot.frame);
    EXPECT_LT(share(result.mask, kGround, shot.where(kObstacle, 0, 2.5)), 0.01) << advance;
    EXPECT_EQ(count_cells(make_map(result, {}), GroundMap::kFree, 1.3 - advance, 2.3 - advance, -0.7, 0.7), 0);
  }
}

TEST(Teacher, LetsALowRobotPassUnderWhatHangsAboveItsClearance) {
  const Block beam{{3, -3, 0.9}, {3.3, 3, 1.1}, {60, 170, 60}};
  const Segmentation result = first_look(Shot({{floor_between(-1, 7), beam, wall_at(7)}, false}));
  EXPECT_GT(count_cells(make_map(result, {}), GroundMap::kOccupied, 2.9, 3.4, -1, 1), 30);
  EXPECT_EQ(count_cells(make_map(result, {.clearance_m = 0.7}), GroundMap::kOccupied, 2.9, 3.4, -1, 1), 0);
}

TEST(Teacher, CopesWith30PercentHoles) {
  Shot shot({{floor_between(-1, 6), {{2, -0.3, 0}, {2.5, 0.3, 0.3}, {60, 170, 60}}, wall_at(6)}});
  Random random(1);
  const float nothing[] = {0, NAN, INFINITY};
  for (float& depth : cv::Mat1f(shot.frame.depth_m)) depth = random.uniform() < 0.3 ? nothing[random.below(3)] : depth;
  const Segmentation result = first_look(shot);
  EXPECT_GT(share(result.mask, kGround, shot.where(kGround)), 0.96);
  EXPECT_LT(share(result.mask, kGround, shot.where(kObstacle)), 0.01);
  EXPECT_EQ(share(result.teacher, kUnknown, shot.frame.depth_m == 0), 1);
}

TEST(Teacher, SeesNoObstacleOnANoisyFlatFloor) {
  Shot shot({{floor_between(-1, 30)}}, {{0, 0, 0.5}, 3});
  Random random(2);
  for (float& depth : cv::Mat1f(shot.frame.depth_m))
    depth = depth > 0 && depth < 10 ? depth + 0.02F * random.normal() : 0;
  const Segmentation result = first_look(shot);
  EXPECT_EQ(cv::countNonZero(result.teacher == kObstacle), 0);
  EXPECT_GT(share(result.mask, kGround, shot.where(kGround, 0, 8)), 0.99);
  EXPECT_EQ(cv::countNonZero(make_map(result, {}).cells == GroundMap::kOccupied), 0);
}

TEST(Teacher, HonoursTheStepHeight) {
  const Shot shot({{floor_between(-1, 2), floor_between(2, 6, 0.12), wall_at(6)}});
  const auto blocked = [&](const Robot& robot) {
    return count_cells(make_map(first_look(shot, robot), robot), GroundMap::kOccupied, 1.8, 2.3, -0.5, 0.5);
  };
  EXPECT_GE(blocked({}), 19);
  EXPECT_EQ(blocked({.step_m = 0.2}), 0);
}

TEST(Teacher, IgnoresTheRobotsOwnBody) {
  const Shot shot({{floor_between(-1, 6), {{0.3, -0.1, 0}, {0.6, 0.1, 0.3}, {20, 20, 20}}, wall_at(6)}});
  const Robot robot{.body = shot.where(kObstacle, 0.1, 1)};
  const Segmentation result = first_look(shot, robot);
  EXPECT_EQ(share(result.mask, kUnknown, robot.body), 1);
  EXPECT_EQ(count_cells(make_map(result, robot), GroundMap::kOccupied, 0, 1, -1, 1), 0);
  EXPECT_THROW(first_look(shot, {.body = cv::Mat1b::zeros(20, 20)}), InputError);
}

TEST(Teacher, FindsNoGroundThatContradictsTheMounting) {
  const Shot shot({{floor_between(-1, 6), wall_at(6)}});
  EXPECT_TRUE(first_look(shot, {.mounting = {0.5, 10}}).verdict.surface);
  EXPECT_FALSE(first_look(shot, {.mounting = {.height_m = 1.2}}).verdict.surface);
  EXPECT_FALSE(first_look(shot, {.mounting = {.pitch_down_degrees = 45}}).verdict.surface);
}

TEST(GroundMap, MarksAnObstaclesFootAndLeavesWhatIsHiddenUnknown) {
  const Segmentation result =
      first_look(Shot({{floor_between(-1, 8), {{3, 0.5, 0}, {3.5, 1.5, 1}, {60, 170, 60}}, wall_at(8)}}));
  const GroundMap map = make_map(result, {});
  EXPECT_GE(count_cells(map, GroundMap::kOccupied, 2.9, 3.1, 0.5, 1.5), 19);
  EXPECT_EQ(cell(map, 3, -1), GroundMap::kFree);
  EXPECT_EQ(cell(map, 2.5, 1), GroundMap::kFree);
  EXPECT_EQ(cell(map, 5, 1.7), GroundMap::kUnseen);
  EXPECT_EQ(cell(map, 0.4, 0), GroundMap::kUnseen);
  EXPECT_EQ(cell(map, 9, 0), GroundMap::kUnseen);
}

}  // namespace
}  // namespace terracut
