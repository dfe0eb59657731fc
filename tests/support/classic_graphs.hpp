#pragma once

#include <opencv2/imgproc.hpp>

#include "terracut/camera/features/colour_bins.hpp"
#include "terracut/camera/segmenter.hpp"
#include "terracut/stream/recording.hpp"

namespace terracut {

struct FrameGraphs {
  Example example;
  Network network;  ///< Before it learned from the frame.
  GridProblem learning;
  GridProblem inference;
};

/// Runs the published online learner over a recording, on a grid of the size that `size_of` gives for each image.
/// Calls `visit` with the two cuts that each frame needs.
template <class SizeOf, class Visit>
void for_each_classic_frame(const Path& recording, SizeOf size_of, Visit visit) {
  Segmenter segmenter({.preset = Preset::kClassic});
  Learner learner(Network::untrained(classic_shape(2), 0));
  Recording source(recording);
  while (const std::optional<PendingFrame> pending = source.next()) {
    const Frame frame = source.load(*pending);
    cv::Mat3b image;
    cv::Mat1b taught;
    cv::resize(frame.left, image, size_of(frame.left.size()), 0, 0, cv::INTER_AREA);
    cv::resize(segmenter.process(frame).teacher, taught, image.size(), 0, 0, cv::INTER_NEAREST);
    FrameGraphs graphs{{colour_bin_scene(image)}, learner.network()};
    for (const std::uint8_t code : taught) graphs.example.truth.push_back(code == kUnknown ? kNoLabel : code - 1);

    const Scene& scene = graphs.example.scene;
    Potentials potentials;
    learner.network().evaluate(scene, potentials);
    add_loss(*scene.graph, graphs.example.truth, {}, potentials);
    make_grid_problem(*scene.graph, potentials, graphs.learning);
    for (const Label label : graphs.example.truth) graphs.learning.present.push_back(label != kNoLabel);
    learner.step(std::array{&std::as_const(graphs.example)}, classic_online_step());
    learner.network().evaluate(scene, potentials);
    make_grid_problem(*scene.graph, potentials, graphs.inference);
    visit(graphs);
  }
}

}  // namespace terracut
