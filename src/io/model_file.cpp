#include "terracut/io/model_file.hpp"

#include <zlib.h>

#include <nlohmann/json.hpp>

#include "values.hpp"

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
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Replay, rows, offered)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GroundMemory, replay, thumbnail, colours)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CameraModel, preset, codes, self_taught, seed, frames, taught, ground, histogram,
                                   learner, memory)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AttributeRange, name, mean, spread)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CloudModel, preset, codes, label_field, objects, voxel_size, spacing, attributes,
                                   spin_basis, standardiser, kernel, network)

namespace {

constexpr std::string_view kMagic = "TERRACUT";
constexpr std::size_t kVersionAt = 8;
constexpr std::size_t kChecksumAt = 12;
constexpr std::size_t kBodyAt = 16;

std::uint32_t checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data() + kBodyAt), bytes.size() - kBodyAt);
}

ModelFile decode(std::string_view bytes) {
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
    const json body = json::from_cbor(bytes.substr(kBodyAt));
    if (body.contains("camera")) return {version, body.at("camera").get<CameraModel>()};
    return {version, body.at("cloud").get<CloudModel>()};
  } catch (const json::exception& error) {
    throw InputError("the model is damaged ({})", error.what());
  }
}

}  // namespace

bool is_model_file(const Path& path) {
  return std::filesystem::is_regular_file(path) && read_file(path, kMagic.size()) == kMagic;
}

ModelFile read_model(const Path& path) {
  return about_file(path, [&] {
    if (read_file(path, kMagic.size()) != kMagic) throw InputError("this is not a terracut model");
    return decode(read_file(path));
  });
}

void write_model(const Path& path, const Model& model) {
  json body;
  std::visit([&](const auto& held) { body[std::holds_alternative<CameraModel>(model) ? "camera" : "cloud"] = held; },
             model);
  std::string bytes(kMagic);
  bytes.resize(kBodyAt);
  json::to_cbor(body, bytes);
  store(bytes, kVersionAt, kModelFormatVersion);
  store(bytes, kChecksumAt, checksum(bytes));
  write_file(path, bytes, true);
}

}  // namespace terracut
