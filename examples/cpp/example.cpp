// Labels one camera frame and one scan. Both are made up, so it needs no files.

#include <iostream>
#include <terracut/camera/ground_map.hpp>
#include <terracut/cloud/classifier.hpp>
#include <terracut/cloud/training.hpp>
#include <terracut/jobs/world.hpp>

int main() {
  const terracut::Rig rig{.fx = 420, .fy = 420, .cx = 319.5, .cy = 179.5, .size = {640, 360}};
  const terracut::Rendering view = terracut::render(terracut::World::street(0), rig, {{0, 0, 1.3}, 5});
  terracut::Segmenter segmenter({}, {.max_range_m = 12});
  const terracut::Segmentation result = segmenter.process({.left = view.image, .depth_m = view.depth_m, .rig = rig});
  const terracut::GroundMap map = terracut::make_map(result, terracut::Robot());
  const bool free = map.cells(map.cell_at(8, 0)) == terracut::GroundMap::kFree;
  std::cout << "8 m ahead is " << (free ? "free" : "not free") << '\n';

  const std::vector<terracut::LabelledCloud> labelled = {terracut::generate_town(24, 0)};
  const terracut::Classifier classifier(terracut::train_cloud_model(labelled).model);
  const terracut::Classification labels = classifier.classify(terracut::generate_town(24, 1).cloud);
  std::cout << std::ranges::count(labels.codes, 2) << " points are on buildings\n";
  return free ? 0 : 1;
}
