#pragma once

#include "terracut/base/stopwatch.hpp"
#include "terracut/camera/map/mapper.hpp"
#include "terracut/stream/sensor.hpp"

namespace terracut {

struct CameraOptions {
  SensorOptions sensor;
  Path model;  ///< To start from.
  /// For a new model. A saved one remembers its own, and refuses another preset.
  std::optional<Preset> preset;
  std::uint64_t seed = 0;
  SegmenterOptions segmenter;
  Path body_mask;  ///< Read into the robot's `body`.
  MapOptions map;
};

struct CameraResult {
  Segmentation segmentation;
  Robot robot;
  MapOptions map_options;
  /// For a frame with a pose, whose map depends on the frames before: its map, and that around it in the world.
  std::optional<GroundMap> remembered, around;
  /// Why its pose was of no use, or empty.
  std::string pose_complaint;
  /// The left image, for overlays. Empty for a result of an Observation.
  cv::Mat image;

  /// Any thread may call this. Throws InputError if the range has no metres.
  GroundMap map() const { return remembered ? *remembered : make_map(segmentation, robot, map_options); }
};

/// The way from a camera's frames to masks and maps. The command, Python and the ROS node all use it.
/// One object serves one stream of frames, in order.
class CameraPipeline {
 public:
  using Save = std::function<void(const CameraModel&)>;

  /// Which maps a frame with a pose gets. Those that nobody wants cost nothing.
  struct Wanted {
    bool ahead = true;
    bool around = false;
    bool site = false;
  };

  /// `model` replaces the one that the options name.
  explicit CameraPipeline(CameraOptions options, std::optional<CameraModel> model = {});

  /// For frames that come from a caller. Throws InputError for one that cannot be used, and then has learned nothing.
  CameraResult process(const RawFrame& raw);
  Sensor& sensor();

  /// For a Recording's frames. `observe` may run on other threads while `process` does.
  Observation observe(const Frame& frame) const { return segmenter_.observe(frame); }
  CameraResult process(const Observation& observation);

  /// Starts the memory of places afresh.
  void want(const Wanted& wanted);
  /// For new limits of the robot, options of the map and a new range limit. What was learned and seen stays.
  void reconfigure(const SegmenterOptions& segmenter, const MapOptions& map);
  const Mapper& mapper() const { return mapper_; }

  /// From now on, `process` calls `save` once a minute, if something has been learned. Empty ends that.
  void autosave(Save save) { save_ = std::move(save); }

  Segmenter& segmenter() { return segmenter_; }
  const CameraOptions& options() const { return options_; }

 private:
  void save_if_due();

  CameraOptions options_;
  Segmenter segmenter_;
  Mapper mapper_;
  Wanted wanted_;
  std::optional<Sensor> sensor_;
  Save save_;
  Stopwatch since_save_;
};

/// Checks the options, and gives their robot the mask in that file, if one is named.
SegmenterOptions with_body_mask(SegmenterOptions options, const Path& mask);

}  // namespace terracut
