#include "classify/batch_report.hpp"

#include <fmt/format.h>

#include <set>

#include "classify/labellers.hpp"

namespace terracut {

Table tabulate_classes(std::span<const BatchItem> items, bool images) {
  std::set<Code> codes;
  for (const BatchItem& item : items) {
    for (const auto& [code, count] : item.outcome.value_or(Outcome()).classes) codes.insert(code);
  }
  Table table = {{"file", "status", images ? "pixels" : "points", "mean_confidence"}};
  for (const Code code : codes) table[0].push_back(fmt::format("class_{}", code));
  table[0].emplace_back("message");
  for (const BatchItem& item : items) {
    Outcome outcome = item.outcome.value_or(Outcome());
    std::vector<std::string> row = {item.name.string(), item.status()};
    if (item.succeeded()) {
      row.insert(row.end(), {std::to_string(outcome.count), fmt::format("{:.4f}", outcome.figures[kMeanConfidence])});
      for (const Code code : codes) row.push_back(std::to_string(outcome.classes[code]));
    }
    row.resize(table[0].size());
    row.back() = item.message();
    table.push_back(std::move(row));
  }
  return table;
}

Summary summarise_classes(std::span<const BatchItem> items, bool images, const Path& out) {
  Summary summary;
  Outcome total;
  Json files = Json::array();
  for (const BatchItem& item : items) {
    if (!item.succeeded()) continue;
    Outcome outcome = item.outcome.value();
    total.count += outcome.count;
    total.replaced += outcome.replaced;
    total.changed += outcome.changed;
    Json file = {{"output", item.task.output.string()},
                 {"status", item.status()},
                 {"mean_confidence", outcome.figures[kMeanConfidence]},
                 {"warnings", outcome.warnings}};
    if (!images)
      file.update({{"points", outcome.count},
                   {"replaced", outcome.replaced},
                   {"changed", outcome.changed},
                   {"neighbours", item.task.neighbours.size()}});
    if (outcome.figures.contains(kLpScore)) {
      file["lp"] = {{"score", outcome.figures[kLpScore]}, {"bound", outcome.figures[kLpBound]}};
      summary.text += fmt::format("{}: the labels score {:.3f}, and no labels can score over {:.3f}\n",
                                  item.task.output.string(), outcome.figures[kLpScore], outcome.figures[kLpBound]);
    }
    files.push_back(std::move(file));
  }
  const std::string what = images
                               ? counted(files.size(), "image")
                               : fmt::format("{} in {}", counted(total.count, "point"), counted(files.size(), "file"));
  summary.text += fmt::format("Classified {} into {}\n", what, out.string());
  if (!images) {
    if (total.replaced > 0)
      summary.text +=
          fmt::format("Replaced {}, of which {} changed.\n", counted(total.replaced, "existing label"), total.changed);
    summary.data = {{"points", total.count}, {"replaced", total.replaced}, {"changed", total.changed}};
  }
  conclude(items, out, summary);
  summary.data["files"] = files;
  return summary;
}

}  // namespace terracut
