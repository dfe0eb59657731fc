#include "terracut/jobs/describe.hpp"

#include <fmt/ranges.h>

#include "common/inputs.hpp"
#include "common/labels.hpp"
#include "terracut/io/cloud_file.hpp"
#include "terracut/io/image_file.hpp"
#include "terracut/stream/calibration_search.hpp"

namespace terracut {
namespace {

Json describe_kind(const CameraModel& model) {
  return {
      {"model_for", "images"}, {"classes", model.codes}, {"self_taught", model.self_taught}, {"frames", model.frames}};
}

Json describe_kind(const CloudModel& model) {
  Json json = {{"model_for", model.objects ? "closed meshes" : "clouds"},
               {"classes", model.codes},
               {"label_field", model.label_field},
               {"voxel_size", model.voxel_size},
               {"point_spacing", model.spacing},
               {"attributes", Json::array()}};
  for (const AttributeRange& attribute : model.attributes) json["attributes"].push_back(attribute.name);
  return json;
}

Json describe_model(const Path& path) {
  const ModelFile file = read_model(path);
  Json json = {{"kind", "model"}, {"format_version", file.format_version}};
  std::visit(
      [&](const auto& model) {
        json["preset"] = name_of(model.preset);
        json["feature_groups"] = model.feature_groups;
        json.update(describe_kind(model));
      },
      file.model);
  return json;
}

Json describe_points(const CloudFile& file, const std::string& field, const Progress& progress) {
  Cloud corners;
  std::size_t finite = 0;
  std::size_t left_out = 0;
  std::set<std::string> measured;
  std::map<Code, std::size_t> counts;
  file.for_each_part({.label_field = field}, [&](const LabelledCloud& part) {
    progress.check();
    const Cloud all{part.cloud.positions};
    const Bounds bounds = bounds_of(all);
    corners.positions.insert(corners.positions.end(), {bounds.low, bounds.high});
    for (std::size_t point = 0; point < all.positions.size(); ++point) finite += all.usable(point);
    left_out += std::ranges::count(part.cloud.left_out, 1);
    for (const Attribute& attribute : part.cloud.attributes) {
      if (part.cloud.attribute(attribute.name) != nullptr) measured.insert(attribute.name);
    }
    for (const Code code : part.codes) ++counts[code];
  });
  Json json = {{"kind", "cloud"},
               {"format", file.format()},
               {"points", file.size()},
               {"finite_points", finite},
               {"triangles", file.triangles().size()},
               {"noise_or_withheld", left_out},
               {"fields", file.fields()},
               {"attributes", measured}};
  if (finite > 0) json.update({{"min", bounds_of(corners).low}, {"max", bounds_of(corners).high}});
  const Crs crs = file.crs();
  json["crs"] = crs.geographic   ? Json("degrees")
                : crs.geocentric ? Json("earth-centred")
                : crs.id.empty() ? Json()
                                 : Json(crs.id.substr(0, 60));
  if (!crs.geographic && crs.horizontal_m) json["horizontal_unit_m"] = *crs.horizontal_m;
  if (crs.vertical_m) json["vertical_unit_m"] = *crs.vertical_m;
  std::vector<std::string> doubts = file.doubts();
  if (!crs.unknown.empty())
    doubts.push_back(fmt::format("PROJ does not know {}, so other commands need --units", crs.unknown));
  if (!doubts.empty()) json["warning"] = fmt::format("{}", fmt::join(doubts, "; "));
  if (!field.empty()) json["label_field"] = field;
  for (const auto& [code, count] : counts) json["labels"][name_of_code(code)] = count;
  return json;
}

Json describe_cloud(const Path& path, const Progress& progress) {
  const CloudFile file(path);
  const std::string field = file.find_label_field("");
  try {
    return describe_points(file, field, progress);
  } catch (const InputError& error) {
    if (field.empty()) throw;
    // Labels such as words cannot teach, but the rest is still worth knowing.
    Json json = describe_points(file, "", progress);
    json["warning"] = error.what();
    return json;
  }
}

Json describe_rig(const Rig& rig) {
  Json json = {{"focal_px", rig.fx}, {"fy_px", rig.fy}, {"cx_px", rig.cx}, {"cy_px", rig.cy}};
  json["baseline_m"] = rig.baseline_m > 0 ? Json(rig.baseline_m) : Json();
  json["rectified"] = !rig.left;
  if (rig.left)
    json.update({{"lens", rig.left->fisheye ? "fisheye" : "pinhole"}, {"distortion", rig.left->distortion}});
  if (!rig.size.empty()) json.update({{"width", rig.size.width}, {"height", rig.size.height}});
  return json;
}

Json describe_recording(const Path& path, const RecordingOptions& layout, const SensorOptions& sensor,
                        const Progress& progress) {
  Recording recording(path, layout, sensor);
  Frame frame;
  std::size_t frames = 0;
  while (const std::optional<PendingFrame> pending = recording.next()) {
    progress.check();
    if (frames++ == 0) about_file(path, [&] { frame = recording.load(*pending); });
  }
  Json json = {{"kind", "recording"},
               {"frames", frames},
               {"width", frame.left.cols},
               {"height", frame.left.rows},
               {"range_from", !frame.right.empty()     ? "stereo"
                              : !frame.depth_m.empty() ? "depth"
                              : frame.sweep            ? "lidar"
                                                       : "disparity"},
               {"poses", frame.pose.has_value()},
               {"calibrated", frame.rig.has_value()}};
  if (frame.rig) json.update(describe_rig(*frame.rig));
  if (!recording.caveat().empty()) json["warning"] = recording.caveat();
  return json;
}

Json describe_calibration(const std::vector<Path>& files) {
  const Calibration calibration = read_calibration(files);
  Json json = {{"kind", "calibration"}, {"layout", calibration.layout}};
  json.update(describe_rig(calibration.rig));
  if (calibration.metres_per_depth_unit) json["depth_scale"] = *calibration.metres_per_depth_unit;
  for (const std::string& caveat : {calibration.lens_caveat, calibration.baseline_caveat}) {
    if (!caveat.empty()) json["warning"] = caveat;
  }
  return json;
}

Json describe_any(const std::vector<Path>& paths, const RecordingOptions& layout, const SensorOptions& sensor,
                  const Progress& progress) {
  if (paths.size() != 1) return describe_calibration(paths);
  const Path& path = paths[0];
  if (!std::filesystem::exists(path)) throw InputError("{}: no such file or folder", path.string());
  const std::vector<Path> calibration =
      std::filesystem::is_directory(path) && sensor.calibration.empty() ? find_calibration(path) : std::vector<Path>();
  // EuRoC's two calibrations lie in folders named as its cameras' are.
  const bool only_calibration =
      calibration.size() == 2 && list_files(calibration[0].parent_path(), is_image_file, true).empty();
  if (only_calibration) return describe_calibration(calibration);
  if (is_recording(path, layout)) return describe_recording(path, layout, sensor, progress);
  if (!calibration.empty()) return describe_calibration(calibration);
  if (std::filesystem::is_directory(path))
    throw InputError("{}: the folder is no recording, and holds no calibration. Name a file", path.string());
  if (is_model_file(path)) return describe_model(path);
  if (is_cloud_file(path) || (extension_of(path) == ".csv")) return describe_cloud(path, progress);
  if (is_calibration_file(path)) return describe_calibration(find_calibration(path));
  if (!is_image_file(path)) {
    throw InputError("{}: this is no model, cloud ({}), image, video, bag or calibration", path.string(),
                     kCloudFormats);
  }
  const ImageFormat image = read_image_format(path);
  return {{"kind", "image"},
          {"width", image.size.width},
          {"height", image.size.height},
          {"channels", image.channels},
          {"bits", image.bits}};
}

std::string plain(const Json& value) {
  if (value.is_string()) return value;
  if (!value.is_structured()) return value.is_null() ? "none" : value.dump();
  std::string text;
  for (const auto& [key, item] : value.items()) {
    text += (text.empty() ? "" : ", ") + (value.is_object() ? key + ": " : "") + plain(item);
  }
  return text.empty() ? "none" : text;
}

}  // namespace

Summary describe(const std::vector<Path>& paths, const RecordingOptions& layout, const SensorOptions& sensor,
                 const Progress& progress) {
  Summary summary{.data = describe_any(paths, layout, sensor, progress)};
  for (const auto& [key, value] : summary.data.items()) summary.text += fmt::format("{:<19}{}\n", key, plain(value));
  return summary;
}

}  // namespace terracut
