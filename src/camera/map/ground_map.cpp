#include "terracut/camera/ground_map.hpp"

#include "terracut/base/error.hpp"

namespace terracut {

void MapOptions::validate() const {
  require(resolution_m.value_or(1) >= 0.001 && resolution_m.value_or(1) <= 10,
          "--map-resolution must be 0.001 to 10 metres");
  require(least_confidence >= 0 && least_confidence <= 1, "--map-confidence must lie between 0 and 1");
}

GroundMap GroundMap::unknown(double resolution_m, cv::Size size) {
  // A float's 0.05 is not a double's, and the difference would show in files.
  resolution_m = std::round(resolution_m * 1e6) / 1e6;
  return {cv::Mat1b(size, kUnseen),
          cv::Mat1b::zeros(size),
          cv::Mat1f(size, NAN),
          resolution_m,
          {0, -resolution_m * size.height / 2}};
}

void GroundMap::put(cv::Point cell, CellState state, float height_m) {
  const auto code = static_cast<std::uint8_t>(state);
  if (code < states(cell)) return;
  const bool same = code == states(cell) && !std::isnan(heights_m(cell));
  heights_m(cell) = same ? std::max(heights_m(cell), height_m) : height_m;
  states(cell) = code;
  cells(cell) = state == CellState::kGround || state == CellState::kInferredGround ? kFree : kOccupied;
}

cv::Point2d GroundMap::middle_of(cv::Point cell) const {
  return origin_m + cv::Point2d(cell.x + 0.5, cells.rows - cell.y - 0.5) * resolution_m;
}

cv::Point GroundMap::cell_at(double x_m, double y_m) const {
  const auto index = [&](double metres, int count) {
    return cvFloor(std::clamp(metres / resolution_m, -1.0, count + 1.0));
  };
  return {index(x_m - origin_m.x, cells.cols), cells.rows - 1 - index(y_m - origin_m.y, cells.rows)};
}

void require_metres(const Segmentation& segmentation) {
  if (!segmentation.range.disparity.empty() && !segmentation.range.metric)
    throw InputError(
        "a map or a cloud needs a calibration with a baseline: give --calib, or --intrinsics and --baseline");
}

}  // namespace terracut
