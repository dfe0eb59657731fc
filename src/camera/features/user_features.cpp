#include "features/user_features.hpp"

#include "terracut/base/error.hpp"

namespace terracut {
namespace {

Features rows_of(const cv::Mat& features) {
  return {.dimension = features.channels(),
          .values = {features.ptr<float>(), features.ptr<float>() + features.total() * features.channels()}};
}

}  // namespace

cv::Mat features_at_nodes(const cv::Mat& features, cv::Size raw, const WorkingImage& image,
                          const Rectifier* rectifier) {
  if (features.empty()) return {};
  cv::Mat nodes(image.coarse.size(), features.type());
  for (int y = 0; y < nodes.rows; ++y) {
    for (int x = 0; x < nodes.cols; ++x) {
      const cv::Point middle((2 * x + 1) * image.step, (2 * y + 1) * image.step);
      const cv::Point pixel = rectifier != nullptr ? rectifier->raw_pixel(middle) : middle;
      const int row =
          std::clamp(static_cast<int>(std::int64_t{pixel.y} * features.rows / raw.height), 0, features.rows - 1);
      const int column =
          std::clamp(static_cast<int>(std::int64_t{pixel.x} * features.cols / raw.width), 0, features.cols - 1);
      std::copy_n(features.ptr<float>(row, column), features.channels(), nodes.ptr<float>(y, x));
    }
  }
  return nodes;
}

Standardiser fit_features(const cv::Mat& features) {
  Standardiser fitted = Standardiser::fit(rows_of(features));
  // One that is flat in the first frame may well vary later.
  std::ranges::replace(fitted.gain, 0.0F, 1.0F);
  return fitted;
}

void check_features(const Standardiser& fitted, const cv::Mat& features) {
  const std::size_t channels = features.empty() ? 0 : features.channels();
  if (channels != fitted.mean.size())
    throw InputError("the model takes {} features of your own for each pixel, not {}", fitted.mean.size(), channels);
}

cv::Mat standard_features(const Standardiser& fitted, const cv::Mat& features) {
  check_features(fitted, features);
  if (features.empty()) return {};
  Features rows = rows_of(features);
  fitted.apply(rows);
  return cv::Mat(features.size(), features.type(), rows.values.data()).clone();
}

}  // namespace terracut
