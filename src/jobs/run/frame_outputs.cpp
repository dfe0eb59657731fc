#include "run/frame_outputs.hpp"

#include <fmt/format.h>

#include "terracut/io/image_file.hpp"
#include "terracut/io/map_file.hpp"
#include "terracut/report/overlay.hpp"

namespace terracut {
namespace fs = std::filesystem;
namespace {

constexpr double kVideoFramesPerSecond = 10;
constexpr std::string_view kBagName = "results.mcap";
constexpr std::string_view kVideoName = "video.mp4";

/// A hidden file beside each output says that a run wrote it, and from which recording.
Path mark_of(const Path& place) { return place.parent_path() / (".terracut-" + place.filename().string()); }

bool is_in_the_way(const Path& place, const FrameSource& source) {
  if (!fs::is_directory(place)) return fs::exists(place);
  return std::ranges::any_of(list_files(place, [](const Path&) { return true; }),
                             [&](const Path& file) { return source.may_name(file.stem().string()); });
}

void move_to_new_folder(std::span<const Path> places, const Path& parent, const Progress& progress) {
  Path aside;
  for (int number = 1; aside.empty() || fs::exists(aside); ++number) aside = parent / fmt::format("earlier-{}", number);
  for (const Path& place : places) {
    std::error_code error;
    fs::create_directory(aside, error);
    fs::rename(place, aside / place.filename(), error);
    if (error) throw OutputError("cannot move {} to {}: {}", place.string(), aside.string(), error.message());
  }
  progress.warn(fmt::format("another recording's results were in the way, and are now in {}", aside.string()));
}

}  // namespace

std::vector<std::string> output_kinds() {
  return {"mask", "overlay", "teacher", "confidence", "map", "cloud", "video", "bag"};
}

FrameOutputs::FrameOutputs(const RunOptions& options, const FrameSource& source, OutputPlan& plan,
                           const Progress& progress)
    : options_(options) {
  options.map.validate();
  const std::vector<std::string> known = output_kinds();
  for (const std::string& kind : options.write) {
    require(std::ranges::count(known, kind) > 0, "cannot write '{}': choose from {}", kind, fmt::join(known, ", "));
  }
  plan.claim(report(), options.recording);
  check_starts_as_ours(report(), "<title>terracut");
  std::vector<Path> places;
  for (const std::string& kind : known) {
    if (!options_.writes(kind)) continue;
    const bool one_file = kind == "video" || kind == "bag";
    const Path place = options.out / (!one_file ? kind : kind == "video" ? kVideoName : kBagName);
    plan.claim(one_file ? place : place / "*", options.recording);
    // Images carry a signature of their own, which is checked as each is written.
    const bool images = !one_file && kind != "map" && kind != "cloud";
    if (!images && holds_something(place) && !fs::exists(mark_of(place))) refuse_to_replace(place);
    places.push_back(place);
  }
  if (options.writes("bag") && !options.open_bag_writer)
    throw MissingLibrary(
        "bags are written by terracut's Python package: install it, and use the terracut command that it brings");

  make_room(places, source, progress);
  if (options.writes("bag")) bag_ = options.open_bag_writer(options.out / kBagName);
}

void FrameOutputs::make_room(std::span<const Path> places, const FrameSource& source, const Progress& progress) const {
  const std::string origin = fmt::format("{}\n{}\n{}", resolved(options_.recording).string(),
                                         options_.layout.left.string(), options_.layout.rgb.string());
  std::vector<Path> others;
  std::ranges::copy_if(places, std::back_inserter(others), [&](const Path& place) {
    return fs::exists(mark_of(place)) && read_file(mark_of(place)) != origin && is_in_the_way(place, source);
  });
  if (!others.empty()) {
    if (fs::exists(report())) others.push_back(report());
    move_to_new_folder(others, options_.out, progress);
  }
  for (const Path& place : places) write_file(mark_of(place), origin);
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
    if (fs::exists(path) && !is_our_png(path)) refuse_to_replace(path);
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
