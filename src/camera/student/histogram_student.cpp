#include <mutex>

#include "student/student.hpp"
#include "terracut/base/error.hpp"
#include "terracut/camera/features/colour_bins.hpp"

namespace terracut {
namespace {

const Features& bins_of(const View& view) { return view.appearance->colour_bins.nodes; }

class HistogramStudent : public Student {
 public:
  explicit HistogramStudent(CameraModel& model) : histogram_(std::exchange(model.histogram, {})) {
    const int classes = static_cast<int>(model.codes.size());
    if (histogram_.counts.empty()) histogram_ = Histogram::empty(kColourBins, classes);
    require(histogram_.classes == classes && std::ssize(histogram_.counts) == kColourBins * std::ssize(model.codes),
            "the model's histogram does not fit its classes");
  }

  Guess guess(const View& view, Random random) const override {
    Labels labels = histogram_.predict(bins_of(view), random);
    std::vector<float> confidence = histogram_.confidence(bins_of(view), labels);
    return {std::move(labels), std::move(confidence)};
  }

  void learn(const View& view, Random /*random*/) override { histogram_.add(bins_of(view), view.truth); }

  std::vector<double> train(std::size_t count, const Views& views, const Progress& progress) override {
    std::mutex mutex;
    for_each_view(count, views, progress, [&](std::size_t /*index*/, const View& view) {
      const std::lock_guard lock(mutex);
      histogram_.add(bins_of(view), view.truth);
    });
    return {};
  }

  void store(CameraModel& model) const override { model.histogram = histogram_; }

 private:
  Histogram histogram_;
};

}  // namespace

std::unique_ptr<Student> make_histogram_student(CameraModel& model) {
  return std::make_unique<HistogramStudent>(model);
}

}  // namespace terracut
