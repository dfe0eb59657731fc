#include "terracut/report/overlay.hpp"

#include <gtest/gtest.h>

#include <opencv2/core.hpp>

#include "terracut/base/random.hpp"

namespace terracut {
namespace {

/// About half of its rows repeat the one above.
cv::Mat1b random_labels(cv::Size size, Random& random) {
  cv::Mat1b labels(size);
  for (int y = 0; y < size.height; ++y) {
    const bool repeats = y > 0 && random.below(2) == 0;
    for (int x = 0; x < size.width; ++x) labels(y, x) = repeats ? labels(y - 1, x) : random.below(3);
  }
  return labels;
}

TEST(Overlay, TintsEachPixelAsItWouldAlone) {
  Random random(0);
  cv::Mat3b image(40, 13);
  cv::RNG(0).fill(image, cv::RNG::UNIFORM, 0, 256);
  const cv::Mat1b truth = random_labels(image.size(), random);
  const cv::Mat1b result = random_labels(image.size(), random);
  const cv::Mat3b plain = overlay(image, truth);
  const cv::Mat3b errors = error_overlay(image, truth, result);
  for (int at = 0; at < image.size().area(); ++at) {
    const cv::Rect pixel(at % image.cols, at / image.cols, 1, 1);
    const double share = truth(at) == 0 ? 0 : 0.375;
    EXPECT_LT(
        cv::norm(cv::Vec3d(plain(at)) - (1 - share) * cv::Vec3d(image(at)) - share * cv::Vec3d(mask_colour(truth(at))),
                 cv::NORM_INF),
        1);
    EXPECT_EQ(errors(at), error_overlay(image(pixel), truth(pixel), result(pixel))(0));
  }
}

}  // namespace
}  // namespace terracut
