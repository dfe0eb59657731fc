#include "sensor/stereo.hpp"

#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

namespace terracut {
namespace {

/// Wider than high, since ground changes its range from row to row.
const cv::Size kWindow(9, 5);
/// A larger change is no refinement, but the pull of another surface in the window.
constexpr float kMostChangePx = 0.75F;

/// Where a row has no contrast there is nothing to match, and the matcher only carries its neighbours across.
cv::Mat1b find_blank(const cv::Mat& grey) {
  cv::Mat contrast;
  cv::morphologyEx(grey, contrast, cv::MORPH_GRADIENT, cv::Mat1b::ones(1, 9));
  cv::dilate(contrast, contrast, cv::Mat1b::ones(5, 1));
  return contrast <= 2;
}

/// The image less its local mean, which two cameras' exposures do not share.
cv::Mat1f detail_of(const cv::Mat1b& grey) {
  cv::Mat1f smooth;
  cv::Mat1f mean;
  const cv::Matx31f binomial(0.25F, 0.5F, 0.25F);
  cv::sepFilter2D(grey, smooth, CV_32F, binomial, cv::Matx<float, 1, 1>(1));
  cv::boxFilter(grey, mean, CV_32F, {7, 7});
  return smooth -= mean;
}

/// For each pixel: the squared gradient, which is its weight, and that times the change of disparity that it asks for.
cv::Mat2f weigh_changes(const cv::Mat1f& left, const cv::Mat1f& right, const cv::Mat1f& disparity, int scale) {
  cv::Mat2f sums = cv::Mat2f::zeros(disparity.size());
  const auto factor = static_cast<float>(scale);
  for (int y = 0; y < left.rows; ++y) {
    const float* from = left[y];
    const float* to = right[y];
    const float* matched = disparity[y / scale];
    cv::Vec2f* sum = sums[y / scale];
    for (int cell = 1; cell + 1 < disparity.cols; ++cell) {
      const float shift = matched[cell] * factor;
      for (int x = cell * scale; x < (cell + 1) * scale && shift > 0 && static_cast<float>(x) >= shift + 1; ++x) {
        const float place = static_cast<float>(x) - shift;
        const auto whole = static_cast<int>(place);
        if (whole + 2 >= left.cols) continue;
        const float part = place - static_cast<float>(whole);
        const auto at = [&](int offset) {
          return to[whole + offset] + part * (to[whole + offset + 1] - to[whole + offset]);
        };
        const float gradient = (from[x + 1] - from[x - 1] + at(1) - at(-1)) / 4;
        sum[cell] += cv::Vec2f(gradient * gradient, gradient * (at(0) - from[x]) / factor);
      }
    }
  }
  return sums;
}

}  // namespace

int disparities_for(int columns, double focal_px, double baseline_m) {
  constexpr int kMultiple = 16;
  constexpr int kFewest = 32;
  constexpr int kMost = 128;
  // A wide baseline goes with a camera that is high, and sees no ground close by: 0.5 m for 12 cm, and 3 m for 54 cm.
  const double nearest_m = std::max({0.25, 4 * baseline_m, 10.5 * baseline_m * baseline_m});
  const double wanted = baseline_m > 0 ? focal_px * baseline_m / nearest_m : std::max(48, columns / 10);
  return std::clamp(cvCeil(std::min(wanted, 1.0 * kMost) / kMultiple) * kMultiple, kFewest, kMost);
}

cv::Mat1f match_stereo(const cv::Mat3b& left, const cv::Mat3b& right, int disparities) {
  constexpr int kBlock = 5;
  // The matcher gives up on as many columns as it has disparities, so it gets that many spare ones.
  const auto prepared = [&](const cv::Mat3b& image) {
    cv::Mat grey;
    cv::cvtColor(image, grey, cv::COLOR_BGR2GRAY);
    cv::copyMakeBorder(grey, grey, 0, 0, disparities, 0, cv::BORDER_REPLICATE);
    return grey;
  };
  const cv::Mat grey = prepared(left);
  cv::Mat sixteenths;
  cv::StereoSGBM::create(0, disparities, kBlock, 8 * kBlock * kBlock, 32 * kBlock * kBlock, 1, 31, 10, 60, 1,
                         cv::StereoSGBM::MODE_SGBM_3WAY)
      ->compute(grey, prepared(right), sixteenths);
  sixteenths.setTo(0, find_blank(grey));

  cv::Mat1f disparity(left.size());
  for (int y = 0; y < disparity.rows; ++y) {
    const std::int16_t* found = sixteenths.ptr<std::int16_t>(y) + disparities;
    for (int x = 0; x < disparity.cols; ++x) {
      const bool seen_by_both = found[x] > 0 && found[x] <= 16 * (x - kBlock / 2);
      disparity(y, x) = seen_by_both ? static_cast<float>(found[x]) / 16 : 0;
    }
  }
  return disparity;
}

cv::Mat1f smoothed(const cv::Mat1f& disparity) {
  cv::Mat1f sums;
  cv::Mat1f counts;
  cv::blur(disparity, sums, kWindow);
  cv::threshold(disparity, counts, 0, 1, cv::THRESH_BINARY);
  cv::blur(counts, counts, kWindow);
  for (int at = 0; at < static_cast<int>(disparity.total()); ++at) {
    const float own = disparity[0][at];
    const float mean = sums[0][at] / (counts[0][at] + 1e-6F);
    sums[0][at] = own > 0 && std::abs(mean - own) < kMostChangePx ? mean : own;
  }
  return sums;
}

cv::Mat1f refined(const cv::Mat1f& disparity, const cv::Mat1b& left, const cv::Mat1b& right) {
  // The weight of the matcher's own answer, as a squared gradient in grey levels. It decides where texture is weak.
  constexpr float kMatcherWeight = 5;
  cv::Mat1f result = smoothed(disparity);
  cv::Mat2f sums = weigh_changes(detail_of(left), detail_of(right), result, left.cols / disparity.cols);
  cv::blur(sums, sums, kWindow);
  for (int at = 0; at < static_cast<int>(result.total()); ++at) {
    float& value = result[0][at];
    const float change = sums[0][at][1] / (sums[0][at][0] + kMatcherWeight);
    value += value > kMostChangePx && std::abs(change) < kMostChangePx ? change : 0;
  }
  return result;
}

}  // namespace terracut
