#pragma once

#include <opencv2/core.hpp>
#include <optional>

namespace terracut {

/// Local contrast alone, around 128. Two frames share that, whatever their exposures.
cv::Mat1b contrast_of(const cv::Mat1b& grey);

/// Finds patches of one image in another, each along a line. Both are from contrast_of, and have the same size.
class EpipolarSearch {
 public:
  static constexpr int kPatch = 8;

  struct Match {
    cv::Point2f shift;
    /// The variances of that, along the line and across it.
    float along_px2, across_px2;
  };

  EpipolarSearch(cv::Mat1b from, cv::Mat1b in) : from_(std::move(from)), in_(std::move(in)) {}

  /// Where the patch with that top left corner has moved: from 0 to `longest_px` along the unit vector `direction`.
  /// Nothing unless one place is clearly the best.
  std::optional<Match> find(cv::Point corner, cv::Point2f direction, float longest_px) const;

 private:
  std::optional<Match> refine(cv::Point corner, cv::Point2f direction, cv::Point2f shift) const;

  cv::Mat1b from_, in_;
};

}  // namespace terracut
