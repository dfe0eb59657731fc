#include "classify/batch_report.hpp"

#include <fmt/format.h>

#include "common/inputs.hpp"
#include "terracut/report/table.hpp"

namespace terracut {
namespace {

std::string status_of(const BatchItem& item) {
  return !item.outcome ? "waiting" : !item.outcome->failure.empty() ? "failed" : item.skipped ? "skipped" : "done";
}

}  // namespace

std::string summary_csv(std::span<const BatchItem> items, bool images) {
  std::set<Code> codes;
  for (const BatchItem& item : items) {
    for (const auto& [code, count] : item.outcome.value_or(Outcome()).classes) codes.insert(code);
  }
  Table table = {{"file", "status", images ? "pixels" : "points", "mean_confidence"}};
  for (const Code code : codes) table[0].push_back(fmt::format("class_{}", code));
  table[0].emplace_back("message");
  for (const BatchItem& item : items) {
    Outcome outcome = item.outcome.value_or(Outcome());
    std::vector<std::string> row = {item.name.string(), status_of(item)};
    if (item.outcome && outcome.failure.empty()) {
      row.insert(row.end(), {std::to_string(outcome.count), fmt::format("{:.4f}", outcome.confidence)});
      for (const Code code : codes) row.push_back(std::to_string(outcome.classes[code]));
    }
    row.resize(table[0].size());
    row.back() = fmt::format("{}{}", outcome.failure, fmt::join(outcome.warnings, "; "));
    table.push_back(std::move(row));
  }
  return as_csv(table);
}

Summary summarise(std::span<const BatchItem> items, std::span<const FileTask> tasks, bool images, const Path& out) {
  Summary summary;
  Outcome total;
  Json files = Json::array();
  std::size_t skipped = 0;
  for (std::size_t at = 0; at < items.size(); ++at) {
    const Outcome outcome =
        items[at].outcome.value_or(Outcome{.failure = tasks[at].input.string() + ": no result came back"});
    if (!outcome.failure.empty()) {
      summary.failures.push_back(outcome.failure);
      continue;
    }
    skipped += items[at].skipped;
    total.count += outcome.count;
    total.replaced += outcome.replaced;
    total.changed += outcome.changed;
    Json file = {{"output", tasks[at].output.string()},
                 {"status", status_of(items[at])},
                 {"mean_confidence", outcome.confidence},
                 {"warnings", outcome.warnings}};
    if (!images)
      file.update({{"points", outcome.count},
                   {"replaced", outcome.replaced},
                   {"changed", outcome.changed},
                   {"neighbours", tasks[at].neighbours.size()}});
    if (outcome.proof.size() == 2) {
      file["lp"] = {{"score", outcome.proof[0]}, {"bound", outcome.proof[1]}};
      summary.text += fmt::format("{}: the labels score {:.3f}, and no labels can score over {:.3f}\n",
                                  tasks[at].output.string(), outcome.proof[0], outcome.proof[1]);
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
  if (skipped > 0)
    summary.text += fmt::format("Skipped {} that an earlier run had finished.\n", counted(skipped, "file"));
  summary.text += fmt::format("See {}\n", (out / "summary.csv").string());
  summary.data.update({{"skipped", skipped}, {"files", files}});
  return summary;
}

}  // namespace terracut
