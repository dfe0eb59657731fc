#include <opencv2/core.hpp>

#include "classify/labellers.hpp"
#include "terracut/camera/segmenter.hpp"
#include "terracut/io/cloud_file.hpp"
#include "terracut/io/image_file.hpp"
#include "terracut/report/overlay.hpp"

namespace terracut {

Labeller make_image_labeller(CameraModel model, const ClassifyOptions& options) {
  require(options.keep.empty() && options.suggested == 0 && options.remapped.empty() &&
              options.classifier.forbidden.empty() && options.only.empty() && options.label_field.empty() &&
              !options.units && options.classifier.inference == InferenceMethod::kCut,
          "--keep, --only, --remap, --forbid, --suggest, --label-field, --units and --inference are for clouds, and "
          "this model is for images");
  const std::vector<std::uint8_t> codes = model.codes;
  const auto segmenter = about_file(options.model, [&] { return std::make_shared<const Segmenter>(std::move(model)); });
  return [segmenter, codes](std::span<const FileTask> group, const Progress& /*progress*/) {
    const FileTask& task = group[0];
    if (is_cloud_file(task.input)) throw InputError("this is a cloud, and the model is for images");
    const cv::Mat image = read_picture(task.input);
    const Segmentation result = segmenter->classify(image);
    write_file(task.output, encode_png(result.mask));
    if (!task.extra(kConfidence).empty()) write_file(task.extra(kConfidence), encode_png(result.confidence));
    if (!task.extra(kColours).empty()) write_file(task.extra(kColours), encode_png(overlay(image, result.mask)));
    Outcome outcome{.count = image.total(),
                    .figures = {{kMeanConfidence, cv::mean(result.confidence, result.mask)[0] / 255}}};
    for (const std::uint8_t code : codes) outcome.classes[code] = cv::countNonZero(result.mask == code);
    return std::vector{outcome};
  };
}

}  // namespace terracut
