#include <fmt/format.h>

#include <set>

#include "batch/batch.hpp"
#include "ground/ground_labeller.hpp"
#include "ground/terrain_report.hpp"
#include "terracut/cloud/asprs.hpp"
#include "terracut/io/cloud_file.hpp"

namespace terracut {
namespace {

using nlohmann::json;

constexpr std::array<std::pair<const char*, Code>, 3> kCounts = {
    {{"ground", asprs::kGround}, {"low_noise", asprs::kLowNoise}, {"high_noise", asprs::kHighNoise}}};

FileTask task_for(const Input& input, const GroundOptions& options) {
  FileTask task{input.path, options.out / "report" / (input.relative.string() + ".html")};
  if (writes(options, kCloud) || writes(options, kHeight)) {
    task.extras[kCloud] = options.out / input.relative;
    if (const Path labels = label_file_of(input.relative); !labels.empty())
      task.extras[kLabelFile] = options.out / labels;
  }
  for (const char* kind : {kDtm, kDsm, kChm}) {
    if (writes(options, kind)) task.extras[kind] = options.out / kind / Path(input.relative).replace_extension(".tif");
  }
  return task;
}

json settings_of(const GroundOptions& options) {
  return {{"write", std::set(options.write.begin(), options.write.end())},
          {"kind", options.terrain.kind},
          {"resolution_m", options.terrain.resolution_m.value_or(0)},
          {"tile_m", options.terrain.tile_m},
          {"units", json_of(options.units)},
          {"label_field", options.label_field}};
}

/// Failures come first, and then the most doubtful terrain.
std::vector<const BatchItem*> worst_first(std::span<const BatchItem> items) {
  std::vector<const BatchItem*> ranked;
  for (const BatchItem& item : items) ranked.push_back(&item);
  std::ranges::stable_sort(ranked, std::greater<>(), [](const BatchItem* item) {
    const bool judged = item->succeeded() && !item->outcome->figures.empty();
    return judged ? item->outcome->figures.at(terrain_figures::kDoubt) : HUGE_VAL;
  });
  return ranked;
}

Table tabulate(std::span<const BatchItem> items) {
  Table table = {{"file", "status", "points"}};
  for (const auto& [name, code] : kCounts) table[0].emplace_back(name);
  table[0].insert(table[0].end(), terrain_figures::kAll.begin(), terrain_figures::kAll.end());
  table[0].emplace_back("message");
  for (const BatchItem* item : worst_first(items)) {
    std::vector<std::string> row = {item->name.string(), item->status()};
    if (item->succeeded()) {
      Outcome outcome = item->outcome.value();
      row.push_back(std::to_string(outcome.count));
      for (const auto& [name, code] : kCounts) row.push_back(std::to_string(outcome.classes[code]));
      for (const char* name : terrain_figures::kAll)
        row.push_back(fmt::format("{}", std::round(outcome.figures[name] * 1e3) / 1e3));
    }
    row.resize(table[0].size());
    row.back() = item->message();
    table.push_back(std::move(row));
  }
  return table;
}

Summary summarise(std::span<const BatchItem> items, const Path& out) {
  Outcome total;
  Json files = Json::array();
  for (const BatchItem* item : worst_first(items)) {
    if (!item->succeeded()) continue;
    const Outcome& outcome = item->outcome.value();
    Json file = {{"input", item->task.input.string()},         {"status", item->status()},
                 {"report", item->task.output.string()},       {"points", outcome.count},
                 {"neighbours", item->task.neighbours.size()}, {"warnings", outcome.warnings}};
    for (const auto& [kind, path] : item->task.extras) file[kind] = path.string();
    for (const auto& [name, value] : outcome.figures) file[name] = value;
    for (const auto& [name, code] : kCounts) {
      file[name] = outcome.classes.at(code);
      total.classes[code] += outcome.classes.at(code);
    }
    total.count += outcome.count;
    total.changed += outcome.changed;
    files.push_back(std::move(file));
  }
  Summary summary{fmt::format("Found {} and {} of noise, among {} in {}. Wrote {}\n",
                              counted(total.classes[asprs::kGround], "ground point"),
                              total.classes[asprs::kLowNoise] + total.classes[asprs::kHighNoise],
                              counted(total.count, "point"), counted(files.size(), "file"), out.string()),
                  {{"points", total.count}, {"changed", total.changed}, {"files", files}}};
  for (const auto& [name, code] : kCounts) summary.data[name] = total.classes[code];
  if (total.changed > 0)
    summary.text += fmt::format("Changed the class of {} that had one.\n", counted(total.changed, "point"));
  if (!files.empty())
    summary.text +=
        fmt::format("Check {}{}\n", files[0]["report"].get<std::string>(), files.size() > 1 ? " first" : "");
  conclude(items, out, summary);
  return summary;
}

}  // namespace

const std::vector<std::string>& ground_outputs() {
  static const std::vector<std::string> kinds = {kCloud, kDtm, kDsm, kChm, kHeight};
  return kinds;
}

void GroundOptions::validate() const {
  terrain.validate();
  for (const std::string& kind : write) {
    require(std::ranges::count(ground_outputs(), kind) > 0, "ground cannot write '{}': choose from {}", kind,
            fmt::join(ground_outputs(), ", "));
  }
}

Labeller ground_labeller_from(const json& settings) {
  const double resolution = settings.at("resolution_m");
  return make_ground_labeller(
      {.write = settings.at("write"),
       .terrain = {settings.at("kind"), resolution > 0 ? std::optional(resolution) : std::nullopt,
                   settings.at("tile_m")},
       .units = units_from(settings.at("units")),
       .label_field = settings.at("label_field")});
}

Summary ground(const GroundOptions& options, const Progress& progress) {
  options.validate();
  const FileBatch batch{.command = "ground",
                        .inputs = options.inputs,
                        .out = options.out,
                        .is_input = is_cloud_file,
                        .kind = fmt::format("clouds ({})", kCloudFormats),
                        .task_for = [&](const Input& input) { return task_for(input, options); },
                        .settings = settings_of(options),
                        .labeller = make_ground_labeller(options),
                        .dispatch = options.dispatch,
                        .reach_m = terrain_layout().context_m,
                        .units = options.units,
                        .tabulate = tabulate};
  return summarise(run_batch(batch, progress), options.out);
}

}  // namespace terracut
