#pragma once

#include "terracut/camera/segmenter.hpp"
#include "terracut/terrain/elevation_map.hpp"

namespace terracut {

struct MapOptions {
  /// The side of a cell. By default it is 5 cm, or 10 cm for a camera over 1.2 m high.
  std::optional<double> resolution_m;
  /// What only appearance says goes on the map if its confidence, from 0 to 1, is at least this.
  double least_confidence = 0.7;

  void validate() const;
};

/// The view from above, with x to the right and y up. In a frame's own map, the camera is over the middle of the left
/// side, looking right.
struct GroundMap {
  static constexpr int kCells = 600;
  /// The shades of Nav2's map server.
  enum Cell : std::uint8_t { kOccupied = 0, kUnseen = 205, kFree = 254 };

  cv::Mat1b cells;
  cv::Mat1b states;     ///< CellStates, which tell what was measured from what was inferred.
  cv::Mat1f heights_m;  ///< Of the ground, where that was measured, and otherwise NaN.
  double resolution_m = 0;
  cv::Point2d origin_m;  ///< The x and y of the bottom left corner.

  static GroundMap unknown(double resolution_m, cv::Size size = {kCells, kCells});
  /// What was measured outranks what was inferred, and an obstacle outranks ground.
  void put(cv::Point cell, CellState state, float height_m);

  cv::Point2d middle_of(cv::Point cell) const;
  /// It may be off the map.
  cv::Point cell_at(double x_m, double y_m) const;
};

/// The map of one frame alone, with x forward and y left from the ground under the camera. A Mapper also remembers.
///
/// Free is ground that the robot can reach from where it stands. Beyond the range, it is ground that is inferred with
/// confidence and has no obstacle before it. An obstacle marks its foot, and a drop its near edge. All that is hidden
/// stays unknown. Throws InputError if the range has no metres.
GroundMap make_map(const Segmentation& segmentation, const Robot& robot, const MapOptions& options = {});

/// Throws InputError if the frame has range, but not in metres.
void require_metres(const Segmentation& segmentation);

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
