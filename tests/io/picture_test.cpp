#include <gtest/gtest.h>

#include <opencv2/core.hpp>

#include "terracut/io/image_file.hpp"

namespace terracut {
namespace {

cv::Vec3b middle_of(const cv::Mat3b& picture) { return picture(picture.rows / 2, picture.cols / 2); }

TEST(Picture, DecodesColourOf16Bits) {
  constexpr int kRed = 4095;
  constexpr int kGreen = 1638;
  constexpr int kBlue = 819;
  const cv::Vec3b expected(51, 102, 255);
  const auto mosaic = [](const cv::Matx<std::uint16_t, 2, 2>& tile) { return cv::repeat(cv::Mat(tile), 16, 16); };
  EXPECT_EQ(middle_of(picture_in(mosaic({kRed, kGreen, kGreen, kBlue}), "bayer_rggb16")), expected);
  EXPECT_EQ(middle_of(picture_in(mosaic({kBlue, kGreen, kGreen, kRed}), "bayer_bggr16")), expected);
  EXPECT_EQ(middle_of(picture_in(mosaic({kGreen, kBlue, kRed, kGreen}), "bayer_gbrg16")), expected);
  EXPECT_EQ(middle_of(picture_in(mosaic({kGreen, kRed, kBlue, kGreen}), "bayer_grbg16")), expected);
  EXPECT_EQ(middle_of(picture_in(cv::Mat3w(32, 32, {kRed, kGreen, kBlue}), "rgb16")), expected);
  EXPECT_EQ(middle_of(picture_in(cv::Mat4w(32, 32, {kBlue, kGreen, kRed, 65535}), "bgra16")), expected);
}

TEST(PictureScale, HoldsForAStreamUnlessItBeganInTheDark) {
  const PictureScale scale;
  const auto grey_of = [&](const cv::Mat1w& image) { return cv::Mat1b(scale.picture_in(image, "mono16"))(31, 31); };
  cv::Mat1w dim(32, 32, 819);
  EXPECT_EQ(grey_of(dim), 204);
  dim(cv::Rect(0, 0, 8, 8)) = 4000;
  EXPECT_EQ(grey_of(dim), 204);
  EXPECT_EQ(grey_of(cv::Mat1w(32, 32, 1638)), 102);
  EXPECT_EQ(grey_of(cv::Mat1w(32, 32, 819)), 51);
}

}  // namespace
}  // namespace terracut
