#include "terracut/io/model_file.hpp"

#include <nlohmann/json.hpp>

#include "files/mapped_file.hpp"
#include "files/text.hpp"
#include "files/values.hpp"

namespace nlohmann {

template <>
struct adl_serializer<std::vector<float>> {
  static void to_json(json& out, const std::vector<float>& values) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(values.data());
    out = json::binary({bytes, bytes + values.size() * sizeof(float)});
  }
  static void from_json(const json& in, std::vector<float>& values) {
    const json::binary_t& bytes = in.get_binary();
    values.resize(bytes.size() / sizeof(float));
    std::copy_n(bytes.data(), values.size() * sizeof(float), reinterpret_cast<std::uint8_t*>(values.data()));
  }
};

template <class Value>
struct adl_serializer<std::optional<Value>> {
  static void to_json(json& out, const std::optional<Value>& value) { out = value ? json(*value) : json(); }
  static void from_json(const json& in, std::optional<Value>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<Value>());
  }
};

}  // namespace nlohmann

namespace cv {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Size, width, height)
}

namespace terracut {

using nlohmann::json;

void to_json(json& out, Preset preset) { out = name_of(preset); }
void from_json(const json& in, Preset& preset) { preset = preset_named(in.get<std::string>()); }

// These names are the file format. Renaming a member needs a new version and a migration.
NLOHMANN_JSON_SERIALIZE_ENUM(Kernel,
                             {{Kernel::kLinear, "linear"}, {Kernel::kQuadratic, "quadratic"}, {Kernel::kRbf, "rbf"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Features, dimension, slots, values, positions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Standardiser, mean, gain)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelMap, kernel, landmarks, basis)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NetworkShape, classes, node_features, hidden, edge_features)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Network, shape, weights)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LearnerState, network, filtered, power, steps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Histogram, classes, counts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GroundPlane, per_x, per_y, offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rig, fx, fy, cx, cy, baseline_m, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GroundFix, plane, rig)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CameraSeat, down_x, down_y, down_z, height_m, scatter_m, last_height_m, frames)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Replay, rows, offered)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GroundMemory, replay, thumbnail, colours)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CameraModel, preset, feature_groups, codes, self_taught, seed, frames, taught,
                                   ground, seat, depth_reach_m, features, histogram, learner, memory)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GraphModel, standardiser, edge_gains, network)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AttributeRange, name, mean, spread)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GroundRules, codes, most_height_m, exact, low_noise, high_noise)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CloudModel, preset, feature_groups, codes, label_field, objects, voxel_size, spacing,
                                   attributes, spin_basis, standardiser, kernel, network, ground)

namespace {

constexpr std::string_view kMagic = "TERRACUT";
constexpr std::size_t kMaxBytes = 150 << 20;
constexpr std::size_t kVersionAt = 8;
constexpr std::size_t kChecksumAt = 12;
constexpr std::size_t kBodyAt = 16;

std::uint32_t checksum(std::string_view bytes) { return checksum_of_bytes(bytes.substr(kBodyAt)); }

/// The CBOR reader calls itself for each level, so a crafted file could overflow the stack. It also casts a real
/// to a whole number unchecked.
struct ShapeCheck : json::json_sax_t {
  const std::vector<std::string_view> real_names = split(
      "per_x per_y offset down_x down_y down_z height_m scatter_m last_height_m depth_reach_m fx fy cx cy baseline_m "
      "mean spread voxel_size spacing most_height_m");
  int depth = 0;
  bool real_due = false;

  bool start_object(std::size_t /*size*/) override { return ++depth < 16; }
  bool start_array(std::size_t /*size*/) override { return ++depth < 16; }
  bool end_object() override { return depth-- > 0; }
  bool end_array() override { return depth-- > 0; }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override {
    return std::exchange(real_due, false);
  }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool key(string_t& name) override {
    real_due = std::ranges::count(real_names, name) > 0;
    return true;
  }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const json::exception& /*error*/) override {
    return false;
  }
};

/// Calls `read` with the format version and the body.
template <class Read>
auto unwrap(std::string_view bytes, Read read) {
  if (!bytes.starts_with(kMagic)) throw InputError("this is not a terracut model");
  if (bytes.size() > kMaxBytes) throw InputError("it is over {} bytes, too large for a model", kMaxBytes);
  if (bytes.size() < kBodyAt) throw InputError("the model is cut short");
  const auto version = load<std::uint32_t>(bytes, kVersionAt);
  if (version > kModelFormatVersion) {
    throw InputError("the model has format version {}, and this release reads up to {}: update terracut", version,
                     kModelFormatVersion);
  }
  if (version == 0 || load<std::uint32_t>(bytes, kChecksumAt) != checksum(bytes)) {
    throw InputError("the model is cut short or was altered: its checksum is wrong");
  }
  try {
    ShapeCheck check;
    if (!json::sax_parse(bytes.substr(kBodyAt), &check, json::input_format_t::cbor))
      throw InputError("the model is damaged");
    return read(version, json::from_cbor(bytes.substr(kBodyAt)));
  } catch (const json::exception& error) {
    throw InputError("the model is damaged ({})", error.what());
  }
}

/// In format 1, a model's preset implied its features.
void migrate_from_format_1(json& body) {
  using Groups = std::vector<std::string>;
  const bool camera = body.contains("camera");
  json& model = body.at(camera ? "camera" : "cloud");
  if (!camera) model["ground"] = GroundRules();
  if (camera) model.update({{"seat", nullptr}, {"depth_reach_m", 0.0}});
  json& groups = model["feature_groups"];
  if (model.at("preset") != "default") {
    groups = Groups{camera ? camera_features::kColourBins : cloud_features::kSpin};
  } else if (camera && model.at("self_taught") == true) {
    groups = Groups{camera_features::kSideways, camera_features::kTexture};
  } else {
    groups = Groups{camera ? camera_features::kSurroundings : cloud_features::kShape};
  }
}

std::string wrap(const json& body) {
  std::string bytes(kMagic);
  bytes.resize(kBodyAt);
  json::to_cbor(body, bytes);
  store(bytes, kVersionAt, kModelFormatVersion);
  store(bytes, kChecksumAt, checksum(bytes));
  return bytes;
}

}  // namespace

bool is_model_file(const Path& path) {
  return std::filesystem::is_regular_file(path) && read_file(path, kMagic.size()) == kMagic;
}

ModelFile read_model(const Path& path) {
  return about_file(path, [&] { return decode_model(MappedFile(path).bytes()); });
}

Model read_model(const Path& path, std::optional<Preset> wanted) {
  Model model = read_model(path).model;
  const Preset preset = std::visit([](const auto& held) { return held.preset; }, model);
  require(wanted.value_or(preset) == preset, "{} has the preset {}, which --preset cannot change", path.string(),
          name_of(preset));
  return model;
}

void write_model(const Path& path, const Model& model) { write_file(path, encode_model(model), true); }

std::string encode_model(const Model& model) {
  const char* kind = std::holds_alternative<CameraModel>(model) ? "camera" : "cloud";
  return std::visit([&](const auto& held) { return wrap({{kind, held}}); }, model);
}

ModelFile decode_model(std::string_view bytes) {
  return unwrap(bytes, [](std::uint32_t version, json body) -> ModelFile {
    if (version == 1) migrate_from_format_1(body);
    if (body.contains("camera")) return {version, body.at("camera").get<CameraModel>()};
    return {version, body.at("cloud").get<CloudModel>()};
  });
}

std::string encode_graph_model(const GraphModel& model) { return wrap({{"graph", model}}); }

GraphModel decode_graph_model(std::string_view bytes) {
  return unwrap(bytes, [](std::uint32_t /*version*/, const json& body) { return body.at("graph").get<GraphModel>(); });
}

}  // namespace terracut
