#pragma once

#include <opencv2/core/mat.hpp>

#include "terracut/network/network.hpp"

namespace terracut {

/// An image at the two sizes that the work is done at, whatever its own.
struct WorkingImage {
  cv::Size full_size;
  int step = 1;      ///< Pixels of the original along one side of a fine pixel.
  cv::Mat3b sharp;   ///< Twice as wide and high as `fine`, or the same if the original is no larger.
  cv::Mat3b fine;    ///< About 120,000 pixels. Geometry is measured here.
  cv::Mat3b coarse;  ///< Half as wide and high, with one node of the network for each pixel.

  cv::Mat features;  ///< Empty, or the user's own for each node.

  /// Throws InputError for an image that is too small, too large or not 8-bit.
  static WorkingImage of(const cv::Mat& image);

  /// The same scene as it would look from twice as far away, without the user's features.
  WorkingImage from_afar() const;

  /// Brings a fine or coarse image back to the original's pixel grid, without blending.
  cv::Mat1b to_full_size(const cv::Mat1b& image) const;
  /// The code at each node, from codes on the fine or the original grid: the one that most of its pixels have.
  cv::Mat1b to_nodes(const cv::Mat1b& codes) const;
};

}  // namespace terracut
