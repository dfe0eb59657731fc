#include "terracut/jobs/run.hpp"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include "run/frame_outputs.hpp"
#include "run/run_log.hpp"
#include "terracut/base/apart.hpp"
#include "terracut/base/slot_ring.hpp"
#include "terracut/base/stopwatch.hpp"
#include "terracut/jobs/model_output.hpp"

namespace terracut {
namespace {

/// What could be wrong when most frames show no ground. It names no option that was given already.
std::string hint_for_lost_ground(const RunOptions& options, const Recording& recording,
                                 std::optional<double> height_m) {
  const Mounting& stated = options.camera.segmenter.robot.mounting;
  std::string hint;
  if (stated.height_m || height_m)
    hint += fmt::format(" It was looked for about {:.2f} m below the camera.",
                        stated.height_m ? *stated.height_m : height_m.value_or(0));
  if (height_m && !stated.height_m) hint += " If that is wrong, give --camera-height.";
  if (!stated.pitch_down_degrees)
    hint += " If the camera looks down by more than 55 degrees, or up by more than 20, give --camera-pitch.";
  if (height_m) return hint;
  return hint + (recording.source().needs_baseline() ? " Check that the images are upright and rectified."
                                                     : " Check that the images are upright, and the unit of range.");
}

void warn_of_doubts(const RunLog& log, const RunOptions& options, const Recording& recording,
                    std::optional<double> height_m, const Progress& progress) {
  constexpr double kLowestLikelyM = 0.1;
  constexpr double kHighestLikelyM = 5;
  if (2 * log.frames_without_ground() > log.frames()) {
    progress.warn(fmt::format("no ground was found in {} of {}.{}", log.frames_without_ground(),
                              counted(log.frames(), "frame"), hint_for_lost_ground(options, recording, height_m)));
  }
  if (!log.pose_complaint().empty())
    progress.warn(fmt::format("{}. So {} of {} have a map that remembers no ground", log.pose_complaint(),
                              log.frames_with_bad_pose(), counted(log.frames(), "frame")));
  if (recording.has_pose_file() && log.frames_with_pose() < log.frames())
    progress.warn(fmt::format("{} of {} have no pose, by name or by time, so their maps have no memory",
                              log.frames() - log.frames_with_pose(), counted(log.frames(), "frame")));
  if (height_m && 2 * log.frames_off_own_level() > log.frames())
    progress.warn(
        fmt::format("in {} of {}, the ground in view was not at the camera's height, so little is free. It was last "
                    "{:.2f} m below the camera",
                    log.frames_off_own_level(), counted(log.frames(), "frame"), log.last_height_m()));
  const bool stated = options.camera.segmenter.robot.mounting.height_m.has_value();
  if (height_m && !stated && (*height_m < kLowestLikelyM || *height_m > kHighestLikelyM)) {
    const char* depth_hint = options.camera.sensor.metres_per_depth_unit
                                 ? "check the unit of depth"
                                 : "if depth has another unit, give --depth-scale";
    progress.warn(
        fmt::format("the camera seems to be {:.3g} m above the ground: {}", *height_m,
                    recording.source().needs_baseline() ? "check that the baseline is in metres" : depth_hint));
  }
}

/// A frame on its way through the stages.
struct Work {
  PendingFrame pending;
  Frame frame;
  std::optional<Observation> observation;
  cv::Size size;
  CameraResult result;
  std::vector<StageTime> times;
  std::string failure;
  cv::Mat3b video_frame;
};

/// Reading and writing run beside the learner, which alone must take frames in order.
class Runner {
 public:
  Runner(const RunOptions& options, FrameOutputs& outputs, CameraPipeline& camera, const Progress& progress)
      : options_(options), outputs_(outputs), camera_(camera), progress_(progress), failures_(progress) {
    if (options.save.empty()) return;
    if (!options.camera.model.empty()) model_output_.continues(options.camera.model);
    camera.autosave([this](const CameraModel& model) { model_output_.save(options_.save, model, progress_); });
  }

  void run_epoch(Recording& recording, int epoch) {
    using Item = Work*;
    using tbb::filter_mode;
    const bool writing = epoch + 1 == options_.epochs;
    SlotRing<Work> slots(2 * std::min(tbb::this_task_arena::max_concurrency(), 4));
    const auto take = [&](tbb::flow_control& control) {
      std::optional<PendingFrame> pending;
      if (!stopped_) failures_.attempt([&] { pending = recording.next(); });
      Work& work = *slots.next();
      if (pending) work.pending = std::move(*pending);
      if (!pending) control.stop();
      return &work;
    };
    const auto stage = [](filter_mode mode, auto step) {
      return tbb::make_filter<Item, Item>(mode, [step](Item work) {
        run_apart([&] { step(*work); });
        return work;
      });
    };
    const std::size_t total = recording.source().size() * options_.epochs;
    const auto show = [&](Item work) {
      if (writing && work->observation) outputs_.add_in_order(work->pending.name, work->result, work->video_frame);
      *work = {};
    };
    const auto stages = tbb::make_filter<void, Item>(filter_mode::serial_in_order, take) &
                        stage(filter_mode::parallel, [&](Work& work) { observe(recording, work); }) &
                        stage(filter_mode::serial_in_order, [&](Work& work) { process(work, epoch, total); }) &
                        stage(filter_mode::parallel,
                              [&](Work& work) {
                                if (writing) write(work);
                              }) &
                        tbb::make_filter<Item, void>(filter_mode::serial_in_order, show);
    tbb::parallel_pipeline(slots.size(), stages);
    for (const auto& [name, size] : std::exchange(bad_frames_, {})) {
      if (writing && !(size.empty() && last_size_.empty()))
        outputs_.write_unknown(name, size.empty() ? last_size_ : size);
    }
  }

  /// A run that learned nothing must not replace a model that did.
  void save() {
    if (options_.save.empty()) return;
    const CameraModel model = camera_.segmenter().model();
    if (model.knows_two_classes()) return model_output_.save(options_.save, model, progress_);
    progress_.warn(fmt::format("nothing has been learned, so {} was not written", options_.save.string()));
  }

  void fail(const std::string& message) { failures_.add(message); }
  bool stopped() const { return stopped_; }
  const RunLog& log() const { return log_; }
  std::vector<std::string> failures() const { return failures_.messages(); }

 private:
  void observe(const Recording& recording, Work& work) const {
    try {
      Stopwatch watch;
      work.frame = recording.load(work.pending, &work.size);
      work.times.push_back({"reading", watch.lap_ms()});
      work.observation = camera_.observe(work.frame);
      work.times.push_back({"range and features", watch.lap_ms()});
    } catch (const InputError& error) {
      work.failure = fmt::format("frame {}: {}", work.pending.name, error.what());
    }
  }

  void write(Work& work) const {
    if (work.observation) work.video_frame = outputs_.write(work.pending.name, work.frame.left, work.result);
  }

  void process(Work& work, int epoch, std::size_t total) {
    if (stopped_) return work.observation.reset();
    if (work.observation) {
      const Stopwatch watch;
      work.result = camera_.process(*work.observation);
      work.result.image = work.frame.left;
      work.times.push_back({"teaching, learning, inference and memory", watch.elapsed_ms()});
      log_.add(work.pending.name, epoch, work.frame.left, work.result, work.times);
      last_size_ = work.frame.left.size();
    } else {
      failures_.add(work.failure);
      bad_frames_.emplace_back(work.pending.name, work.size.empty() ? last_size_ : work.size);
    }
    try {
      progress_.advance("frames", ++done_, total);
    } catch (const Cancelled&) {
      stopped_ = true;
    }
  }

  const RunOptions& options_;
  FrameOutputs& outputs_;
  CameraPipeline& camera_;
  const Progress& progress_;
  Failures failures_;
  RunLog log_;
  ModelOutput model_output_;
  std::vector<std::pair<std::string, cv::Size>> bad_frames_;
  cv::Size last_size_;
  std::size_t done_ = 0;
  std::atomic<bool> stopped_ = false;
};

}  // namespace

Summary run(const RunOptions& options, const Progress& progress) {
  require(options.epochs >= 1, "--epochs must be at least 1");
  require(!options.out.empty(), "a run needs an output folder");
  const auto open = [&] {
    return std::make_unique<Recording>(options.recording, options.layout, options.camera.sensor);
  };
  std::unique_ptr<Recording> recording = open();
  CameraPipeline camera(options.camera);
  Segmenter& segmenter = camera.segmenter();
  if (!segmenter.model().self_taught)
    throw InputError("{}: this model was trained on labelled images, so it is for classify",
                     options.camera.model.string());

  if (!recording->caveat().empty()) progress.warn(recording->caveat());
  if (!recording->poses_caveat().empty()) progress.warn(recording->poses_caveat());
  if (!recording->has_metres() && (options.camera.segmenter.max_range_m || options.writes("map") ||
                                   options.writes("cloud") || options.writes("site") || options.writes("bag"))) {
    throw InputError(
        "{}: --max-range, maps and clouds need a calibration with a baseline: {}", options.recording.string(),
        recording->caveat().empty() ? "give --calib, or --intrinsics and --baseline" : recording->caveat());
  }
  if (options.writes("site") && !recording->has_pose_file() && !is_bag(options.recording))
    throw InputError("{}: a map of the site needs poses, in poses.txt or by --poses", options.recording.string());
  if (!options.save.empty()) ModelOutput::check(options.save, ModelOutput::Kind::kSelfTaught);
  FrameOutputs outputs(options, *recording, progress);
  const Path report = outputs.report();

  Stopwatch watch;
  Runner runner(options, outputs, camera, progress);
  for (int epoch = 0; epoch < options.epochs && !runner.stopped(); ++epoch) {
    if (epoch > 0) recording = open();
    const bool last = epoch + 1 == options.epochs;
    camera.want(
        {.ahead = last && (options.writes("map") || options.writes("video") || options.writes("bag") || options.view),
         .around = last && options.writes("bag"),
         .site = last && options.writes("site")});
    runner.run_epoch(*recording, epoch);
  }
  const RunLog& log = runner.log();
  const double rate = 1000.0 * static_cast<double>(log.frames()) / watch.lap_ms();
  runner.save();
  outputs.finish();
  if (const std::optional<SiteMap>& site = camera.mapper().site()) {
    const std::optional<GroundMap> map = site->map();
    if (map) outputs.write_site(*map);
    if (!map) runner.fail("no frame had a usable pose, so there is no map of the site");
  }
  const CameraModel model = segmenter.model();
  const std::optional<GroundFix>& ground = model.ground;
  const std::optional<CameraSeat>& seat = model.seat;
  const std::optional<double> height_m =
      ground && recording->has_metres() ? std::optional(seat ? seat->height_m : ground->camera_height()) : std::nullopt;
  warn_of_doubts(log, options, *recording, height_m, progress);
  const std::size_t dropped = runner.stopped() ? 0 : recording->source().dropped();
  if (dropped > 0)
    progress.warn(
        fmt::format("dropped {} with no partner within {} s", counted(dropped, "image"), options.layout.pair_within_s));

  std::string headline = fmt::format("{} at {:.1f} a second.", counted(log.frames(), "frame"), rate);
  if (height_m) headline += fmt::format(" The camera is {:.2f} m above the ground.", *height_m);
  if (log.nearest_range_m() > 0) headline += fmt::format(" Stereo measures from {:.2f} m.", log.nearest_range_m());
  Summary summary{fmt::format("{} See {}\n", headline, report.string()), log.as_json(), runner.failures()};
  summary.data.update({{"frames_per_second", rate},
                       {"dropped", dropped},
                       {"camera_height_m", height_m ? Json(*height_m) : Json()},
                       {"report", report.string()}});
  outputs.write_report(log.as_html("terracut run " + options.recording.string(), headline, summary.failures));
  if (runner.stopped()) throw Cancelled();
  return summary;
}

}  // namespace terracut
