// sgbm_peer RECORDING THREADS SHRINK
//
// The least that any stereo ground detector does: it decodes each pair, and runs OpenCV's SGBM (3-way, 128
// disparities). SHRINK divides the size and the disparities. Frames are worked on in parallel, which is the fastest way
// to use the threads.

#include <tbb/global_control.h>
#include <tbb/parallel_for_each.h>

#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include "terracut/stream/recording.hpp"

int main(int count, char** arguments) try {
  terracut::require(count == 4, "usage: sgbm_peer RECORDING THREADS SHRINK");
  const int shrink = std::stoi(arguments[3]);
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, std::stoul(arguments[2]));
  terracut::Recording source(arguments[1]);
  std::vector<terracut::PendingFrame> frames;
  while (auto frame = source.next()) frames.push_back(std::move(*frame));
  tbb::parallel_for_each(frames, [&](const terracut::PendingFrame& pending) {
    terracut::Frame frame = source.load(pending);
    for (cv::Mat* image : {&frame.left, &frame.right}) {
      if (image->channels() == 3) cv::cvtColor(*image, *image, cv::COLOR_BGR2GRAY);
      if (shrink > 1) cv::resize(*image, *image, {}, 1.0 / shrink, 1.0 / shrink, cv::INTER_AREA);
    }
    cv::Mat disparity;
    cv::StereoSGBM::create(0, 128 / shrink, 5, 200, 800, 1, 31, 10, 0, 0, cv::StereoSGBM::MODE_SGBM_3WAY)
        ->compute(frame.left, frame.right, disparity);
  });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
