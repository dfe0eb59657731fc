// A libFuzzer target for each of our parsers. TERRACUT_FUZZ names the one to run. Any Error is a right answer.

#include <zlib.h>

#include <map>
#include <sstream>

#include "cloud/cloud_parts.hpp"
#include "cloud/field_names.hpp"
#include "image/orientation.hpp"
#include "terracut/camera/segmenter.hpp"
#include "terracut/cloud/classifier.hpp"
#include "terracut/io/calibration_file.hpp"
#include "terracut/io/model_file.hpp"
#include "terracut/io/pose_file.hpp"

namespace terracut {
namespace {

using Parse = std::function<std::unique_ptr<PointTable>(std::string_view)>;

/// All that `classify` does with a file. What it writes must read back, with as many points.
void read_and_write(std::string_view bytes, const Parse& parse, bool writes_itself = true) {
  const std::unique_ptr<PointTable> table = parse(bytes);
  table->crs();
  table->stated_bounds();
  table->triangles();
  table->doubts();
  table->caveats();
  bounds_of_start(*table);
  const std::string field = find_label_field(*table, "");
  read_parts(*table, {.label_field = field}, [](const LabelledCloud& part) { part.cloud.validate(); });
  const std::vector<FieldUpdate> updates = {
      {field.empty() ? "label" : field, ValueType::kUint8,
       [](std::size_t point, double /*old*/) { return point % 2 == 0 ? 1 : NAN; }}};
  std::ostringstream out;
  table->write(out, updates);
  const std::string written = out.str();
  if (writes_itself && parse(written)->size() != table->size()) std::abort();
}

void use_model(std::string_view body) {
  std::string bytes = "TERRACUT" + std::string(8, '\0') + std::string(body);
  store(bytes, 8, kModelFormatVersion);
  store(bytes, 12,
        static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data() + 16), body.size())));
  const Model model = decode_model(bytes).model;
  if (const auto* camera = std::get_if<CameraModel>(&model)) {
    Segmenter(*camera).classify(cv::Mat1b(16, 16, 100));
  } else {
    Classifier(std::get<CloudModel>(model))
        .classify({{{0, 0, 0}, {1, 0, 0}, {0, 1, 1}}, {{0, 1, 2}}, {{"intensity", {1, 2, 3}}}});
  }
}

const std::map<std::string, std::function<void(std::string_view)>> kTargets = {
    {"ply", [](std::string_view bytes) { read_and_write(bytes, parse_ply); }},
    {"las", [](std::string_view bytes) { read_and_write(bytes, parse_las); }},
    {"pcd", [](std::string_view bytes) { read_and_write(bytes, parse_pcd); }},
    {"text",
     [](std::string_view bytes) {
       read_and_write(bytes, [&](std::string_view text) { return parse_text_cloud(text, bytes.size() % 2 == 0); });
     }},
    // The smaller parsers share one target.
    {"crs",
     [](std::string_view bytes) {
       Crs::from_wkt(bytes);
       Crs::from_geo_keys(bytes, bytes, bytes).geo_keys();
       orientation_in_exif(jpeg_exif(bytes));
       orientation_in_exif(bytes);
       const std::size_t points = bytes.size() / 20;
       if (bytes.starts_with('K'))
         read_and_write(
             bytes, [&](auto all) { return parse_kitti_sweep(all.substr(0, 16 * points), all.substr(16 * points)); },
             false);
     }},
    {"calibration",
     [](std::string_view bytes) {
       const std::size_t split = bytes.find('\f');
       std::vector<std::string> texts = {std::string(bytes.substr(0, split))};
       if (split != std::string_view::npos) texts.emplace_back(bytes.substr(split + 1));
       parse_calibration(texts, {.needs_baseline = bytes.size() % 2 == 0});
     }},
    {"poses", [](std::string_view bytes) { parse_poses(bytes); }},
    {"model", use_model},
};

}  // namespace
}  // namespace terracut

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const auto& target = terracut::kTargets.at(std::getenv("TERRACUT_FUZZ"));
  try {
    target({data, size});
  } catch (const terracut::Error&) {
    return 0;  // A clear refusal is what bad input should get.
  }
  return 0;
}
