#include "terracut/camera/features/colour_bins.hpp"

namespace terracut {

Features colour_bins(const cv::Mat3b& image) {
  Features bins = Features::indicators(image.total(), kColourBins, 1);
  std::uint16_t* bin = bins.positions.data();
  for (int y = 0; y < image.rows; ++y) {
    for (const cv::Vec3b& colour : std::span(image[y], image.cols)) {
      *bin++ = colour[2] / 32 * 64 + colour[1] / 32 * 8 + colour[0] / 32;
    }
  }
  return bins;
}

Scene colour_bin_scene(const cv::Mat3b& image) {
  Scene scene{Graph::grid(image.cols, image.rows), colour_bins(image)};
  scene.edges = Features::indicators(scene.graph->edges().size(), 2 * kColourBins, 2);
  std::uint16_t* bin = scene.edges.positions.data();
  for (const auto [from, to] : scene.graph->edges()) {
    *bin++ = scene.nodes.positions[from];
    *bin++ = kColourBins + scene.nodes.positions[to];
  }
  return scene;
}

}  // namespace terracut
