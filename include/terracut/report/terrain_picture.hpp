#pragma once

/// Pictures of rasters have north up, and are white where there is no value. Large windows are sampled.

#include <opencv2/core/mat.hpp>

#include "terracut/cloud/ground.hpp"

namespace terracut {

cv::Mat3b draw_hillshade(const Raster& heights, const Window& window);
/// From purple at `low` to yellow at `high`.
cv::Mat3b draw_values(const Raster& values, const Window& window, float low, float high);
/// Blue for negative values and red for positive ones, fully so at `most`.
cv::Mat3b draw_errors(const Raster& errors, const Window& window, float most);
/// On a picture of that window.
void mark_suspects(cv::Mat3b& picture, std::span<const Suspect> suspects, const Window& window, double cell_m);

struct SectionPoint {
  double along_m;
  double z;
  PointKind kind;
};

/// A side view at true scale, around that height.
cv::Mat3b draw_section(std::span<const SectionPoint> points, double length_m, double middle_z);
std::vector<std::pair<std::string, cv::Vec3b>> section_legend();

}  // namespace terracut
