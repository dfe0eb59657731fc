#include "run/run_log.hpp"

#include <fmt/core.h>

#include "terracut/report/overlay.hpp"

namespace terracut {

void RunLog::add(const std::string& name, int epoch, const cv::Mat& image, const CameraResult& whole,
                 std::span<const StageTime> times) {
  const auto frame = static_cast<double>(frames_++);
  const Segmentation& result = whole.segmentation;
  const Verdict& verdict = result.verdict;
  frames_without_ground_ += !verdict.surface;
  if (!verdict.surface) groundless_.offer({name, image, whole});
  if (verdict.surface && verdict.footing) {
    last_height_m_ = verdict.surface->camera_height();
    heights_.offer({frame, last_height_m_});
    const double off_m = std::abs(last_height_m_ - verdict.footing->plane.camera_height());
    frames_off_own_level_ += !verdict.footing->ramp && off_m >= verdict.footing->tolerance_m.value_or(0);
  }
  frames_with_pose_ += result.pose.has_value();
  frames_with_bad_pose_ += !whole.pose_complaint.empty();
  if (!whole.pose_complaint.empty()) pose_complaint_ = whole.pose_complaint;
  nearest_range_m_ = result.range.nearest_m;
  for (const auto& [stage, ms] : times) {
    auto found = std::ranges::find(stages_, stage, &decltype(stages_)::value_type::first);
    if (found == stages_.end()) found = stages_.emplace(found, stage, Mean());
    found->second = {found->second.sum + ms, found->second.count + 1};
  }
  epochs_.resize(epoch + 1);
  if (result.accuracy) {
    accuracy_.offer({frame, *result.accuracy});
    epochs_[epoch] = {epochs_[epoch].sum + *result.accuracy, epochs_[epoch].count + 1, frame};
  }
  samples_.offer({name, image, whole});
}

Json RunLog::as_json() const {
  Json json = {
      {"frames", frames_}, {"frames_without_ground", frames_without_ground_}, {"accuracy_by_epoch", Json::array()}};
  json["frames_with_pose"] = frames_with_pose_ - frames_with_bad_pose_;
  if (nearest_range_m_ > 0) json["nearest_range_m"] = nearest_range_m_;
  for (const Mean& epoch : epochs_) json["accuracy_by_epoch"].push_back(epoch.value());
  for (const auto& [stage, ms] : stages_) json["stage_ms"][stage] = ms.value();
  return json;
}

std::string RunLog::as_html(const std::string& title, const std::string& headline,
                            std::span<const std::string> failures) const {
  Page page(title);
  page.paragraph(headline);
  if (!failures.empty()) page.heading("Bad frames");
  for (const std::string& failure : failures) page.paragraph(failure);

  page.heading("Sample frames");
  page.paragraph("Each frame has its map beside it, with forward up and rings every 5 m. Grey is unknown.");
  page.legend(frame_legend());
  const auto show = [&](const Sample& sample) {
    const Segmentation& labelled = sample.result.segmentation;
    const cv::Mat3b tinted = overlay(sample.image, labelled);
    page.picture(labelled.range.metric ? beside_map(tinted, sample.result.map()) : tinted, sample.name);
  };
  std::ranges::for_each(samples_.items, show);
  if (frames_without_ground_ > 0) {
    page.heading("Frames with no ground");
    page.paragraph(
        fmt::format("{} of {} frames showed no ground. These are some of them.", frames_without_ground_, frames_));
    std::ranges::for_each(groundless_.items, show);
  }
  if (!heights_.items.empty()) {
    page.heading("Camera height");
    page.paragraph("In metres, above the ground in view. It changes where the camera faces a ramp or another level.");
    page.chart(std::vector<Curve>{{"height", heights_.items}}, "frame",
               std::ceil(std::ranges::max(heights_.items, {}, &cv::Point2d::y).y));
  }

  page.heading("Learning curve");
  page.paragraph("How much of each frame's teacher labels appearance got right, before it learned from that frame.");
  std::vector<Curve> curves = {{"each frame", accuracy_.items}, {"mean of each epoch", {}}};
  Table epochs = {{"epoch", "accuracy"}};
  for (const Mean& epoch : epochs_) {
    epochs.push_back({std::to_string(epochs.size()), epoch.count > 0 ? fmt::format("{:.3f}", epoch.value()) : "none"});
    if (epoch.count == 0) continue;
    std::vector<cv::Point2d>& steps = curves[1].points;
    steps.insert(steps.end(), {{steps.empty() ? 0 : steps.back().x, epoch.value()}, {epoch.last_frame, epoch.value()}});
  }
  page.chart(curves, "frame");
  page.table(epochs);

  page.heading("Time per stage");
  page.paragraph(
      "Means for one frame. Stages of different frames overlap, so they may add up to more than the frame time.");
  Table times = {{"stage", "ms"}};
  for (const auto& [stage, ms] : stages_) times.push_back({stage, fmt::format("{:.1f}", ms.value())});
  page.table(times);
  return page.html();
}

}  // namespace terracut
