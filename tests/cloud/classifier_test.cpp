#include "terracut/cloud/classifier.hpp"

#include <gmock/gmock.h>
#include <tbb/task_arena.h>

#include <opencv2/core.hpp>

#include "terracut/base/error.hpp"
#include "terracut/base/random.hpp"
#include "terracut/jobs/world.hpp"

namespace terracut {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

CloudModel trained(const LabelledCloud& scene, const TrainingOptions& options) {
  return train_cloud_model({&scene, 1}, options).model;
}

Confusion compare(const std::vector<Code>& truth, const std::vector<Code>& result) {
  Confusion confusion;
  for (std::size_t point = 0; point < truth.size(); ++point) confusion.add(truth[point], result[point]);
  return confusion;
}

Confusion test_on(const LabelledCloud& scene, const CloudModel& model) {
  return compare(scene.codes, Classifier(model).classify(scene.cloud).codes);
}

LabelledCloud vehicles_against_background(std::uint64_t seed) {
  LabelledCloud town = generate_town(36, seed);
  for (Code& code : town.codes) code = code == 4 ? 2 : 1;
  return town;
}

/// Puppets with a head (1), a torso (2) and limbs (3) in random poses, among background (4): a floor and boards.
LabelledCloud puppets(std::uint64_t seed) {
  Random random(seed);
  LabelledCloud scene;
  const auto add = [&](const cv::Vec3d& point, Code code) {
    scene.cloud.positions.push_back({point[0], point[1], point[2]});
    scene.codes.push_back(code);
  };
  const auto direction = [&] { return cv::normalize(cv::Vec3d{random.normal(), random.normal(), random.normal()}); };
  const auto add_capsule = [&](const cv::Vec3d& from, const cv::Vec3d& along, double radius, Code code) {
    for (int left = static_cast<int>(14'000 * radius * (cv::norm(along) + 2 * radius)); left > 0; --left) {
      const cv::Vec3d out = cv::norm(along) > 0 ? cv::normalize(along.cross(direction())) : direction();
      add(from + random.uniform() * along + radius * out, code);
    }
  };
  for (int puppet = 0; puppet < 5; ++puppet) {
    const cv::Vec3d hip(1.6 * puppet, random.uniform(0, 0.5), random.uniform(0.8F, 0.95F));
    const cv::Vec3d spine = cv::Vec3d(0, 0, 0.55) + 0.08 * direction();
    add_capsule(hip + 1.3 * spine, {}, 0.12, 1);
    add_capsule(hip, spine, 0.17, 2);
    for (const double side : {-1.0, 1.0}) {
      add_capsule(hip + cv::Vec3d(0.1 * side, 0, 0), cv::Vec3d(0.1 * side, 0, -0.7) + 0.15 * direction(), 0.055, 3);
      add_capsule(hip + spine + cv::Vec3d(0.2 * side, 0, -0.05), cv::Vec3d(0.35 * side, 0, -0.1) + 0.3 * direction(),
                  0.04, 3);
    }
    for (int point = 0; point < 2500; ++point) {
      add({hip[0] + random.uniform(-0.8F, 0.8F), random.uniform(-0.3F, 0.9F), 0}, 4);
      if (point % 2 == 0) add({hip[0] + random.uniform(-0.25, 0.25), 1.1, random.uniform(0, 1.7F)}, 4);
    }
  }
  return scene;
}

TEST(PublishedTasks, VehiclesAgainstBackground) {
  const LabelledCloud scene = vehicles_against_background(1);
  const LabelledCloud unseen = vehicles_against_background(2);
  const double alone = test_on(unseen, trained(scene, {.preset = Preset::kBaseline})).iou(2);
  const double together = test_on(unseen, trained(scene, {.preset = Preset::kClassic})).iou(2);
  EXPECT_GT(together, std::max(alone, 0.8));
  for (const Kernel kernel : {Kernel::kQuadratic, Kernel::kRbf}) {
    EXPECT_GT(test_on(unseen, trained(scene, {.preset = Preset::kBaseline, .kernel = kernel})).iou(2), alone);
  }
}

TEST(PublishedTasks, BodyPartsFromASingleScene) {
  const LabelledCloud scene = puppets(1);
  const LabelledCloud unseen = puppets(2);
  const double alone = test_on(unseen, trained(scene, {.preset = Preset::kBaseline})).accuracy();
  EXPECT_GT(test_on(unseen, trained(scene, {.preset = Preset::kClassic})).accuracy(), std::max(alone, 0.9));
  EXPECT_GT(test_on(unseen, trained(scene, {})).mean_iou(), 0.9);
}

TEST(Classifier, LearnsFromAFewLabelsAndIgnoresWhereTheCloudIs) {
  LabelledCloud scene = generate_town(36, 3);
  for (std::size_t point = 0; point < scene.codes.size(); ++point)
    scene.codes[point] = point % 20 == 0 ? scene.codes[point] : kNoCode;
  const Classifier classifier(trained(scene, {}));
  LabelledCloud unseen = generate_town(36, 4);
  const Classification here = classifier.classify(unseen.cloud);
  EXPECT_GT(compare(unseen.codes, here.codes).mean_iou(), 0.9);
  EXPECT_TRUE(here.warnings.empty());

  Cloud shifted = unseen.cloud;
  for (Position& position : shifted.positions) position = {position[0] + 500'000, position[1] + 6'500'000, position[2]};
  EXPECT_GT(compare(here.codes, classifier.classify(shifted).codes).accuracy(), 0.9999);

  for (Position& position : unseen.cloud.positions) position = {position[0] * 10, position[1] * 10, position[2] * 10};
  EXPECT_THAT(classifier.classify(unseen.cloud).warnings, testing::ElementsAre(HasSubstr("density")));
}

TEST(Classifier, TrainsTheSameOnAnyNumberOfThreads) {
  LabelledCloud scene = generate_town(24, 5);
  for (std::size_t point = 0; point < scene.codes.size(); ++point)
    scene.codes[point] = point % 9 == 0 ? scene.codes[point] : kNoCode;
  const auto on_threads = [&](int threads) {
    return tbb::task_arena(threads).execute([&] { return trained(scene, {}).network.weights; });
  };
  EXPECT_EQ(on_threads(1), on_threads(2));
}

TEST(Classifier, TrainsOnTwoLabelledPointsWithAnySeed) {
  LabelledCloud scene{{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0}, {0, 0, 9}}}, {kNoCode, 5, kNoCode, kNoCode, 8}};
  for (std::uint64_t seed = 0; seed < 6; ++seed)
    EXPECT_THAT(trained(scene, {.seed = seed}).codes, testing::ElementsAre(5, 8));
}

TEST(Classifier, ChoosesItsScaleWhateverPointsAreRepeated) {
  const LabelledCloud scene = generate_town(24, 7);
  LabelledCloud doubled = scene;
  std::ranges::copy(scene.cloud.positions, std::back_inserter(doubled.cloud.positions));
  std::ranges::copy(scene.codes, std::back_inserter(doubled.codes));
  const TrainingOptions quick{.preset = Preset::kBaseline};
  EXPECT_NEAR(trained(doubled, quick).voxel_size / trained(scene, quick).voxel_size, 1, 0.25);
}

TEST(Classifier, NamesTheCauseOfBadInput) {
  LabelledCloud scene = generate_town(24, 6);
  const auto train_on = [&](Code code) { trained({scene.cloud, std::vector(scene.codes.size(), code)}, {}); };
  EXPECT_THAT([&] { train_on(kNoCode); }, ThrowsMessage<InputError>(HasSubstr("no point has a label")));
  EXPECT_THAT([&] { train_on(7); }, ThrowsMessage<InputError>(HasSubstr("two classes")));

  const Classifier classifier(trained(scene, {.preset = Preset::kBaseline}));
  EXPECT_THAT([&] { classifier.classify({}); }, ThrowsMessage<InputError>(HasSubstr("empty")));
  EXPECT_THAT([&] { classifier.classify({{{NAN, 0, 0}}}); }, ThrowsMessage<InputError>(HasSubstr("no usable")));
  EXPECT_THAT(([&] { classifier.classify({{{0, 0, 0}, {1e30, 0, 0}}}); }),
              ThrowsMessage<InputError>(HasSubstr("stray")));
  EXPECT_THROW(classifier.classify({{{0, 0, 0}}, {{0, 0, 1}}}), ArgumentError);
  EXPECT_EQ(classifier.classify({{{1, 2, 3}, {NAN, 0, 0}}}).codes[1], kNoCode);
}

}  // namespace
}  // namespace terracut
