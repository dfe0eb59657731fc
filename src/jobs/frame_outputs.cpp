#include "frame_outputs.hpp"

#include <fmt/format.h>

#include "terracut/io/image_file.hpp"
#include "terracut/io/map_file.hpp"
#include "terracut/report/overlay.hpp"

namespace terracut {
namespace {

constexpr double kVideoFramesPerSecond = 10;
constexpr std::string_view kBagName = "results.mcap";
constexpr std::string_view kVideoName = "video.mp4";

/// For outputs that carry no signature of their own, a hidden file beside them says that an earlier run wrote them.
void mark_as_ours(const Path& place) {
  namespace fs = std::filesystem;
  const Path mark = place.parent_path() / (".terracut-" + place.filename().string());
  if (fs::exists(mark)) return;
  if (fs::exists(place) && !fs::is_empty(place)) refuse_to_replace(place);
  write_file(mark, "");
}

}  // namespace

std::vector<std::string> output_kinds() {
  return {"mask", "overlay", "teacher", "confidence", "map", "cloud", "video", "bag"};
}

FrameOutputs::FrameOutputs(const RunOptions& options, OutputPlan& plan) : options_(options) {
  options.map.validate();
  const std::vector<std::string> known = output_kinds();
  for (const std::string& kind : options.write) {
    require(std::ranges::count(known, kind) > 0, "cannot write '{}': choose from {}", kind, fmt::join(known, ", "));
  }
  for (const std::string& kind : known) {
    if (!options_.writes(kind)) continue;
    const bool one_file = kind == "video" || kind == "bag";
    const Path place = options.out / (!one_file ? kind : kind == "video" ? kVideoName : kBagName);
    plan.claim(one_file ? place : place / "*", options.recording);
    if (one_file || kind == "map" || kind == "cloud") mark_as_ours(place);
  }
  if (!options.writes("bag")) return;
  if (!options.open_bag_writer)
    throw MissingLibrary(
        "bags are written by terracut's Python package: install it, and use the terracut command that it brings");

  bag_ = options.open_bag_writer(options.out / kBagName);
}

cv::Mat3b FrameOutputs::write(const std::string& name, const cv::Mat& image, const Segmentation& result) const {
  const Path& out = options_.out;
  const bool maps = options_.writes("map") || (options_.writes("video") && result.range.metric);
  const GroundMap map = maps ? make_map(result, options_.segmenter.robot, options_.map) : GroundMap{{}};
  const cv::Mat3b tinted =
      options_.writes("overlay") || options_.writes("video") ? overlay(image, result.mask) : cv::Mat3b();
  for (const auto& [kind, picture] :
       std::initializer_list<std::pair<std::string_view, cv::Mat>>{{"mask", result.mask},
                                                                   {"teacher", result.teacher},
                                                                   {"confidence", result.confidence},
                                                                   {"overlay", tinted}}) {
    if (!options_.writes(kind)) continue;
    const Path path = out / kind / (name + ".png");
    // A user's own labels are often in a folder of just this name.
    if (std::filesystem::exists(path) && !is_our_png(path)) refuse_to_replace(path);
    write_file(path, encode_png(picture));
  }
  if (options_.writes("map")) write_map(out / "map", name, map);
  if (options_.writes("cloud")) write_file(out / "cloud" / (name + ".ply"), encode_points(make_points(result)));
  if (!options_.writes("video")) return {};
  return maps ? beside_map(tinted, map) : tinted;
}

void FrameOutputs::write_unknown(const std::string& name, cv::Size size) const {
  const cv::Mat1b unknown = cv::Mat1b::zeros(size);
  write(name, unknown, {.mask = unknown, .teacher = unknown, .confidence = unknown});
}

void FrameOutputs::add_in_order(const std::string& name, const Segmentation& result, const cv::Mat3b& frame) {
  if (bag_) bag_->add(name, result, options_.segmenter.robot, options_.map);
  if (frame.empty()) return;
  if (!video_) video_.emplace(options_.out / kVideoName, frame.size(), kVideoFramesPerSecond);
  video_->add(frame);
}

void FrameOutputs::finish() {
  if (video_) video_->finish();
  if (bag_) bag_->finish();
}

}  // namespace terracut
