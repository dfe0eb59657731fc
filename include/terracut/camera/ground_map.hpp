#pragma once

#include "terracut/camera/segmenter.hpp"

namespace terracut {

struct MapOptions {
  /// The side of a cell. By default it is 5 cm, or 10 cm for a camera over 1.2 m high.
  std::optional<double> resolution_m;
  /// What only appearance says goes on the map if its confidence, from 0 to 1, is at least this.
  double least_confidence = 0.85;

  void validate() const;
};

/// The view from above. The camera is over the middle of the left side, looking right, and its left is up.
struct GroundMap {
  static constexpr int kCells = 600;
  /// The shades of Nav2's map server.
  enum Cell : std::uint8_t { kOccupied = 0, kUnseen = 205, kFree = 254 };

  cv::Mat1b cells = cv::Mat1b(kCells, kCells, kUnseen);
  /// Of the cells that are not unseen. Ground may be measured beyond an obstacle.
  enum Evidence : std::uint8_t { kInferred, kMeasured, kMeasuredBeyond };
  cv::Mat1b evidence = cv::Mat1b::zeros(kCells, kCells);
  double resolution_m = 0.05;

  cv::Vec3f middle_of(cv::Point cell) const;
  /// The cell under a point with x forward and y left. It may be off the map.
  cv::Point cell_at(double x_m, double y_m) const;
  /// The y of the bottom row's lower side.
  double lowest_y_m() const { return -resolution_m * kCells / 2; }
};

/// Free is ground that was seen, and beyond the range that means inferred with confidence and with no obstacle before
/// it. An obstacle marks its foot and a drop its near edge. All that is hidden stays unknown.
/// Throws InputError if the range has no metres.
GroundMap make_map(const Segmentation& segmentation, const Robot& robot, const MapOptions& options = {});

struct GroundPoint {
  cv::Vec3f position;  ///< Metres, with x forward, y left and z up from the ground under the camera.
  MaskCode code;
  bool measured;  ///< Otherwise appearance put it on the ground surface.
  std::uint8_t confidence;
};

/// One point for each fine pixel that was measured or inferred as ground, measured as an obstacle, or inferred as the
/// foot of one. Throws InputError if the range has no metres.
std::vector<GroundPoint> make_points(const Segmentation& segmentation);

}  // namespace terracut
