#pragma once

#include "terracut/jobs/summary.hpp"
#include "terracut/report/page.hpp"
#include "terracut/stream/pipeline.hpp"

namespace terracut {

struct StageTime {
  std::string_view stage;
  double ms;
};

/// What a run's report and summary are made from. Its size is bounded, however long the run.
class RunLog {
 public:
  void add(const std::string& name, int epoch, const cv::Mat& image, const CameraResult& result,
           std::span<const StageTime> times);

  std::size_t frames() const { return frames_; }
  std::size_t frames_without_ground() const { return frames_without_ground_; }
  /// Those that show ground, but not the level that the robot stands on, or a ramp from it.
  std::size_t frames_off_own_level() const { return frames_off_own_level_; }
  std::size_t frames_with_pose() const { return frames_with_pose_; }
  std::size_t frames_with_bad_pose() const { return frames_with_bad_pose_; }
  const std::string& pose_complaint() const { return pose_complaint_; }
  double last_height_m() const { return last_height_m_; }
  double nearest_range_m() const { return nearest_range_m_; }

  Json as_json() const;
  std::string as_html(const std::string& title, const std::string& headline,
                      std::span<const std::string> failures) const;

 private:
  /// Evenly spaced items of a stream whose length is not known.
  template <class Item>
  struct Thinned {
    std::size_t most;
    std::size_t every = 1;
    std::size_t offered = 0;
    std::vector<Item> items;

    void offer(Item item) {
      if (offered++ % every != 0) return;
      items.push_back(std::move(item));
      if (items.size() <= most) return;
      for (std::size_t at = 1; 2 * at < items.size(); ++at) items[at] = std::move(items[2 * at]);
      items.resize((items.size() + 1) / 2);
      every *= 2;
    }
  };
  struct Sample {
    std::string name;
    cv::Mat image;
    CameraResult result;
  };
  struct Mean {
    double sum = 0;
    std::size_t count = 0;
    double last_frame = 0;
    double value() const { return sum / static_cast<double>(count); }
  };

  std::size_t frames_ = 0;
  std::size_t frames_without_ground_ = 0;
  std::size_t frames_off_own_level_ = 0;
  std::size_t frames_with_pose_ = 0;
  std::size_t frames_with_bad_pose_ = 0;
  std::string pose_complaint_;
  double last_height_m_ = 0;
  double nearest_range_m_ = 0;
  Thinned<cv::Point2d> heights_{2000};
  Thinned<Sample> groundless_{6};
  std::vector<std::pair<std::string, Mean>> stages_;
  std::vector<Mean> epochs_;
  Thinned<cv::Point2d> accuracy_{2000};
  Thinned<Sample> samples_{6};
};

}  // namespace terracut
