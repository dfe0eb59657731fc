#include "classify/suggest.hpp"

#include "terracut/cloud/suggestions.hpp"
#include "terracut/io/new_ply.hpp"

namespace terracut {
namespace {

/// In the file's own coordinates, which the `crs` member of GeoJSON's first edition can name.
std::string as_geojson(std::span<const Suggestions::Square> squares, double side, const Crs& crs) {
  Json features = Json::array();
  for (const auto& [west, south, doubt] : squares) {
    const Json ring = {
        {west, south}, {west + side, south}, {west + side, south + side}, {west, south + side}, {west, south}};
    features.push_back({{"type", "Feature"},
                        {"properties", {{"rank", features.size() + 1}, {"mean_confidence", 1 - doubt}}},
                        {"geometry", {{"type", "Polygon"}, {"coordinates", Json::array({ring})}}}});
  }
  Json collection = {{"type", "FeatureCollection"}, {"features", features}};
  const std::string& name = crs.wkt.empty() ? crs.id : crs.wkt;
  if (!name.empty()) collection["crs"] = {{"type", "name"}, {"properties", {{"name", name}}}};
  return collection.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

void write_suggestions(const CloudFile& file, const VerdictAt& verdict_at, std::size_t count, double side,
                       const FileTask& task, const Progress& progress) {
  const auto for_each_labelled = [&](auto visit) {
    std::size_t point = 0;
    file.for_each_part({.attributes = {}}, [&](const LabelledCloud& part) {
      progress.check();
      for (const Position& position : part.cloud.positions) {
        if (const auto [code, confidence] = verdict_at(point++); code != kNoCode) visit(position, code, confidence);
      }
    });
  };
  Suggestions suggestions(side);
  for_each_labelled(
      [&](const Position& position, Code code, float confidence) { suggestions.add(position, code, confidence); });
  const std::vector<Suggestions::Square> squares = suggestions.choose(count);

  std::vector<Position> positions;
  PlyColumn labels{"label", "int", {}};
  for_each_labelled([&](const Position& position, Code code, float) {
    if (std::ranges::none_of(squares, [&](const auto& square) { return suggestions.holds(square, position); })) return;
    positions.push_back(position);
    labels.values.push_back(code);
  });
  std::vector<PlyColumn> columns = position_columns(positions, "double");
  columns.push_back(std::move(labels));
  write_file(task.extra(kSuggestedPoints), encode_ply(columns));
  write_file(task.extra(kSuggestedAreas), as_geojson(squares, side, file.crs()));
}

}  // namespace terracut
