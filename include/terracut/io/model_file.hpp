#pragma once

/// A model file is the 8 bytes "TERRACUT", the format version and the CRC-32 of the rest (each 32 bits, little
/// endian), and one CBOR map. Arrays of floats in it are byte strings.

#include <variant>

#include "terracut/camera/model.hpp"
#include "terracut/cloud/model.hpp"
#include "terracut/io/files.hpp"
#include "terracut/learn/graph_model.hpp"

namespace terracut {

inline constexpr std::uint32_t kModelFormatVersion = 2;

using Model = std::variant<CameraModel, CloudModel>;

struct ModelFile {
  std::uint32_t format_version;
  Model model;
};

/// By its first bytes.
bool is_model_file(const Path& path);
/// Throws InputError, which names the file, if it is no model, or is damaged, or is from a newer release.
ModelFile read_model(const Path& path);
/// Also throws ArgumentError if a preset is `wanted`, and the model has another.
Model read_model(const Path& path, std::optional<Preset> wanted);
/// Writes atomically.
void write_model(const Path& path, const Model& model);

/// The same in memory.
ModelFile decode_model(std::string_view bytes);
std::string encode_model(const Model& model);

/// In the same envelope.
GraphModel decode_graph_model(std::string_view bytes);
std::string encode_graph_model(const GraphModel& model);

}  // namespace terracut
