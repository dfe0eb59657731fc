#include <gtest/gtest.h>

#include <opencv2/imgproc.hpp>

#include "camera/scenes.hpp"
#include "support/bk_cut.hpp"
#include "support/classic_graphs.hpp"
#include "support/vector_targets.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

constexpr double kRangeM = 8;

Shot street_at(double distance, const World& world = World::street(0)) { return Shot(world, {{distance, 0, 1.1}, 5}); }

void drive(Segmenter& segmenter, int frames, const World& world = World::street(0)) {
  for (int frame = 0; frame < frames; ++frame) segmenter.process(street_at(frame, world).frame);
}

double far_score(const cv::Mat1b& mask, const Shot& shot) {
  return (share(mask, kGround, shot.where(kGround, kRangeM, 40)) +
          share(mask, kObstacle, shot.where(kObstacle, kRangeM, 40))) /
         2;
}

TEST(Segmenter, SeesPastItsRangeAndMapsWhatItInfers) {
  Segmenter segmenter({}, {.max_range_m = kRangeM});
  drive(segmenter, 6);
  const Shot shot = street_at(6);
  const Segmentation result = segmenter.process(shot.frame);
  EXPECT_EQ(share(result.teacher, kUnknown, shot.rendering.depth_m > kRangeM + 0.1), 1);
  EXPECT_GT(far_score(result.mask, shot), 0.9);
  EXPECT_EQ(share(result.mask, kGround, shot.rendering.depth_m == 0), 0);
  EXPECT_EQ(cell(make_map(result, {}), 10, 0), GroundMap::kFree);

  int inferred = 0;
  for (const GroundPoint& point : make_points(result)) {
    inferred += !point.measured;
    if (point.code == kGround) {
      ASSERT_NEAR(point.position[2], 0, 0.1);
    }
    if (point.measured) {
      ASSERT_LT(point.position[0], kRangeM + 0.5);
    }
  }
  EXPECT_GT(inferred, 1000);
}

TEST(Segmenter, SaysUnknownWithoutEvidence) {
  const Shot wall({{wall_at(0.6)}});
  const Frame covered{
      .left = cv::Mat3b::zeros(kSmallRig.size), .depth_m = cv::Mat1f::zeros(kSmallRig.size), .rig = kSmallRig};
  for (const Preset preset : {Preset::kDefault, Preset::kClassic, Preset::kBaseline}) {
    Segmenter segmenter({.preset = preset});
    EXPECT_EQ(cv::countNonZero(segmenter.classify(wall.frame.left).mask), 0);
    EXPECT_EQ(cv::countNonZero(segmenter.process(wall.frame).mask), 0);
    drive(segmenter, 2);
    const CameraModel before = segmenter.model();
    for (const Frame& frame : {wall.frame, covered}) {
      const Segmentation result = segmenter.process(frame);
      EXPECT_EQ(cv::countNonZero(result.mask), 0);
      EXPECT_EQ(cv::countNonZero(make_map(result, {}).cells == GroundMap::kFree), 0);
    }
    EXPECT_EQ(segmenter.model().taught, before.taught);
    EXPECT_EQ(segmenter.model().learner.network.weights, before.learner.network.weights);
    EXPECT_GT(cv::countNonZero(segmenter.process(street_at(2).frame).mask == kGround), 10'000);
  }
}

TEST(Segmenter, SeesPastItsRangeWithNoObstacleWithinIt) {
  const Shot shot({{floor_between(-1, 20), wall_at(20)}});
  const Segmentation result = Segmenter({}, {.max_range_m = 3}).process(shot.frame);
  EXPECT_EQ(cv::countNonZero(result.teacher == kObstacle), 0);
  EXPECT_GT(share(result.mask, kGround, shot.where(kGround, 3, 6)), 0.9);
  EXPECT_LT(share(result.mask, kGround, shot.where(kObstacle)), 0.02);
}

TEST(Segmenter, AdaptsToNewTerrainAndRemembersTheOldAfterParking) {
  World desert = World::street(1);
  for (Block& block : desert.blocks) block.colour = block.ground ? cv::Vec3d(60, 110, 200) : cv::Vec3d(200, 200, 120);
  Segmenter segmenter({}, {.max_range_m = kRangeM});
  drive(segmenter, 6);
  const Shot old_place = street_at(3);
  const double before = far_score(segmenter.classify(old_place.frame.left).mask, old_place);

  drive(segmenter, 3, desert);
  const Shot parked = street_at(3, desert);
  EXPECT_GT(far_score(segmenter.process(parked.frame).mask, parked), 0.9);
  const std::vector<std::uint64_t> offered = segmenter.model().memory.replay.offered;
  const Observation observation = segmenter.observe(parked.frame);
  for (int frame = 0; frame < 100; ++frame) segmenter.process(observation);
  EXPECT_EQ(segmenter.model().memory.replay.offered, offered);
  EXPECT_GT(far_score(segmenter.classify(old_place.frame.left).mask, old_place), before - 0.05);
}

TEST(Segmenter, DoubtsWhatItHasNeverSeen) {
  Segmenter segmenter({}, {.max_range_m = kRangeM});
  drive(segmenter, 4);
  World world = World::street(0);
  world.blocks.push_back({{14, -1, 0}, {17, 1, 0.01}, {230, 30, 230}, true});
  const Shot shot = street_at(4, world);
  cv::Mat strange;
  cv::inRange(shot.frame.left, cv::Scalar(90, 0, 90), cv::Scalar(255, 50, 255), strange);
  const cv::Mat1b confidence = segmenter.process(shot.frame).confidence;
  EXPECT_LT(cv::mean(confidence, strange)[0], 60);
  EXPECT_GT(cv::mean(confidence, shot.where(kGround, kRangeM, 20) & ~strange)[0], 190);
}

TEST(Segmenter, WorksWithAGreyCameraAndAChangeOfSize) {
  Segmenter segmenter({}, {.max_range_m = kRangeM});
  for (const Rig& rig : {kSmallRig, Rig{650, 650, 450, 250, 0, {901, 503}}, kSmallRig}) {
    Shot shot(World::street(0), {{2, 0, 1.1}, 5}, rig);
    cv::cvtColor(shot.rendering.image, shot.frame.left, cv::COLOR_BGR2GRAY);
    EXPECT_GT(far_score(segmenter.process(shot.frame).mask, shot), 0.8);
  }
}

TEST(Segmenter, RefusesFramesWhosePartsDoNotFit) {
  const Frame good = street_at(0).frame;
  Segmenter segmenter;
  EXPECT_THROW(segmenter.process(Frame()), InputError);
  EXPECT_THROW(segmenter.process({.left = good.left, .right = good.left.rowRange(0, 100)}), InputError);
  EXPECT_THROW(segmenter.process({.left = good.left, .depth_m = good.depth_m.rowRange(0, 100)}), InputError);
  EXPECT_THROW(segmenter.process({.left = good.left, .depth_m = good.depth_m, .rig = Rig{900, 900, 640, 360}}),
               InputError);
  EXPECT_THROW(Segmenter({}, {.max_range_m = 5}).process({.left = good.left, .right = good.left}), InputError);
  EXPECT_EQ(segmenter.model().frames, 0);
}

TEST(ClassicGraphs, GridCutEqualsBkOnRealFramesOnEveryVectorTarget) {
  const Path drive = Path(TERRACUT_SOURCE) / "../shared/data/drives/00";
  if (!std::filesystem::exists(drive)) GTEST_SKIP() << "there is no data in " << drive;
  GridCut cut;
  for_each_classic_frame(
      drive, [](cv::Size size) { return size / 3; },
      [&](const FrameGraphs& graphs) {
        for (const GridProblem* problem : {&graphs.learning, &graphs.inference}) {
          const Sides expected = bk_sides(as_graph(*problem));
          for_each_vector_target([&] { EXPECT_EQ(cut.solve(*problem), expected); });
        }
      });
}

}  // namespace
}  // namespace terracut
