#pragma once

#include "terracut/camera/segmenter.hpp"
#include "terracut/jobs/summary.hpp"
#include "terracut/report/page.hpp"

namespace terracut {

struct StageTime {
  std::string_view stage;
  double ms;
};

/// What a run's report and summary are made from. Its size is bounded, however long the run.
class RunLog {
 public:
  void add(const std::string& name, int epoch, const cv::Mat& image, const Segmentation& result,
           std::span<const StageTime> times);

  std::size_t frames() const { return frames_; }
  std::size_t frames_without_ground() const { return frames_without_ground_; }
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
    cv::Mat1b teacher, mask;
  };
  struct Mean {
    double sum = 0;
    std::size_t count = 0;
    double last_frame = 0;
    double value() const { return sum / static_cast<double>(count); }
  };

  std::size_t frames_ = 0;
  std::size_t frames_without_ground_ = 0;
  std::vector<std::pair<std::string, Mean>> stages_;
  std::vector<Mean> epochs_;
  Thinned<cv::Point2d> accuracy_{2000};
  Thinned<Sample> samples_{6};
};

}  // namespace terracut
