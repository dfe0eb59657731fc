#include "run/run_log.hpp"

#include <fmt/core.h>

#include "terracut/report/overlay.hpp"

namespace terracut {

void RunLog::add(const std::string& name, int epoch, const cv::Mat& image, const Segmentation& result,
                 std::span<const StageTime> times) {
  const auto frame = static_cast<double>(frames_++);
  frames_without_ground_ += !result.verdict.surface;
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
  samples_.offer({name, image, result.teacher, result.mask});
}

Json RunLog::as_json() const {
  Json json = {
      {"frames", frames_}, {"frames_without_ground", frames_without_ground_}, {"accuracy_by_epoch", Json::array()}};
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
  page.legend({{{"ground", mask_colour(kGround)}, {"not ground", mask_colour(kObstacle)}}});
  for (const Sample& sample : samples_.items) {
    page.picture(overlay(sample.image, sample.teacher), sample.name + ": what geometry says");
    page.picture(overlay(sample.image, sample.mask), sample.name + ": the mask");
    page.paragraph("");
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
