#include "run/frame_outputs.hpp"

#include <fmt/format.h>

#include "terracut/io/image_file.hpp"
#include "terracut/io/map_file.hpp"
#include "terracut/report/overlay.hpp"

namespace terracut {
namespace {

constexpr double kVideoFramesPerSecond = 10;
constexpr std::string_view kBagName = "results.mcap";
constexpr std::string_view kVideoName = "video.mp4";

/// A bag may hold several cameras, which its topics tell apart.
Origin origin_of(const RunOptions& options, const FrameSource& source) {
  Origin origin = Origin::of("run", source.inputs().front());
  const RecordingOptions& layout = options.layout;
  if (source.inputs().size() > 1) origin.fingerprint += Origin::of("run", source.inputs()[1]).fingerprint;
  if (is_bag(options.recording)) {
    for (const Path* topic : {&layout.left, &layout.right, &layout.rgb, &layout.depth, &layout.lidar})
      origin.fingerprint += topic->string();
  }
  return origin;
}

const RunOptions* checked(const RunOptions& options) {
  const std::vector<std::string> known = output_kinds();
  for (const std::string& kind : options.write) {
    require(std::ranges::count(known, kind) > 0, "cannot write '{}': choose from {}", kind, fmt::join(known, ", "));
  }
  if (options.writes("bag") && !options.open_bag_writer)
    throw MissingLibrary(
        "bags are written by terracut's Python package: install it, and use the terracut command that it brings");
  if (options.view && !options.open_viewer)
    throw MissingLibrary(
        "--view needs terracut's Python package: install it with pip install '.[view]' in the source folder, and use "
        "the terracut command that it brings");
  return &options;
}

}  // namespace

std::vector<std::string> output_kinds() {
  return {"mask", "overlay", "teacher", "confidence", "map", "cloud", "site", "video", "bag"};
}

FrameOutputs::FrameOutputs(const RunOptions& options, const Recording& recording, const Progress& progress)
    : options_(*checked(options)), origin_(origin_of(options, recording.source())), folder_(options.out, progress) {
  for (const Path& input : recording.inputs()) folder_.protect(input);
  if (!options.save.empty()) folder_.reserve(options.save, "the model");
  const auto claim_file = [&](const Path& file) {
    folder_.reserve(file, options.recording);
    folder_.claim(file, origin_);
  };
  claim_file(report());
  for (const std::string& kind : std::set(options.write.begin(), options.write.end())) {
    if (kind == "video" || kind == "bag") {
      claim_file(options.out / (kind == "video" ? kVideoName : kBagName));
    } else if (kind == "site") {
      claim_file(options.out / "site.pgm");
      claim_file(options.out / "site.yaml");
    } else {
      folder_.claim_subfolder(options.out / kind, origin_,
                              [&](const std::string& name) { return recording.source().may_name(name); });
    }
  }
  // Kinds that are not written now must not stay behind from another recording that was at the same path.
  for (const std::string& kind : output_kinds()) {
    if (!options.writes(kind) && std::filesystem::is_directory(options.out / kind))
      folder_.claim_outdated(options.out / kind, origin_);
  }
  for (const std::string_view name :
       {kVideoName, kBagName, std::string_view("site.pgm"), std::string_view("site.yaml")})
    folder_.claim_outdated(options.out / name, origin_);
  if (options.view) viewer_ = options.open_viewer();
  folder_.make_room();
  if (options.writes("bag")) bag_ = options.open_bag_writer(folder_.draft_of(options.out / kBagName));
}

cv::Mat3b FrameOutputs::write(const std::string& name, const cv::Mat& image, const CameraResult& result) {
  const Path& out = options_.out;
  const Segmentation& labelled = result.segmentation;
  const bool maps = options_.writes("map") || (options_.writes("video") && labelled.range.metric);
  const GroundMap map = maps ? result.map() : GroundMap();
  const cv::Mat3b tinted =
      options_.writes("overlay") || options_.writes("video") ? overlay(image, labelled) : cv::Mat3b();
  for (const auto& [kind, picture] :
       std::initializer_list<std::pair<std::string_view, cv::Mat>>{{"mask", labelled.mask},
                                                                   {"teacher", labelled.teacher},
                                                                   {"confidence", labelled.confidence},
                                                                   {"overlay", tinted}}) {
    if (options_.writes(kind)) folder_.write(out / kind / (name + ".png"), encode_png(picture), origin_);
  }
  if (options_.writes("map")) {
    folder_.write(out / "map" / (name + ".pgm"), encode_map_image(map), origin_);
    folder_.write(out / "map" / (name + ".yaml"), encode_map_yaml(map, name + ".pgm"), origin_);
  }
  if (options_.writes("cloud"))
    folder_.write(out / "cloud" / (name + ".ply"), encode_points(make_points(labelled)), origin_);
  if (!options_.writes("video")) return {};
  return maps ? beside_map(tinted, map) : tinted;
}

void FrameOutputs::write_unknown(const std::string& name, cv::Size size) {
  const cv::Mat1b unknown = cv::Mat1b::zeros(size);
  write(name, unknown, {{.mask = unknown, .teacher = unknown, .confidence = unknown}, {}, options_.camera.map});
}

void FrameOutputs::add_in_order(const std::string& name, const CameraResult& result, const cv::Mat3b& frame) {
  if (bag_) bag_->add(name, result);
  if (viewer_) viewer_->add(name, result);
  if (frame.empty()) return;
  if (!video_) video_.emplace(folder_.draft_of(options_.out / kVideoName), frame.size(), kVideoFramesPerSecond);
  video_->add(frame);
}

void FrameOutputs::finish() {
  if (viewer_) viewer_->finish();
  if (video_) {
    video_->finish();
    folder_.publish(options_.out / kVideoName, origin_);
  }
  if (bag_) {
    bag_->finish();
    folder_.publish(options_.out / kBagName, origin_);
  }
}

void FrameOutputs::write_site(const GroundMap& site) {
  folder_.write(options_.out / "site.pgm", encode_map_image(site), origin_);
  folder_.write(options_.out / "site.yaml", encode_map_yaml(site, "site.pgm"), origin_);
}

void FrameOutputs::write_report(std::string_view html) { folder_.write(report(), html, origin_); }

}  // namespace terracut
