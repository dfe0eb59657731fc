#include "common/scores.hpp"

#include "common/labels.hpp"

namespace terracut {
namespace {

std::vector<int> by_code(std::vector<int> indices, std::span<const Code> codes) {
  std::ranges::sort(indices, {}, [&](int index) { return codes[index]; });
  return indices;
}

/// Such as " ground", or empty.
std::string asprs_suffix(Code code) {
  static const std::map<Code, std::string> names = {
      {1, "unclassified"},        {2, "ground"},          {3, "low vegetation"},
      {4, "medium vegetation"},   {5, "high vegetation"}, {6, "building"},
      {7, "low noise"},           {9, "water"},           {10, "rail"},
      {11, "road surface"},       {13, "wire guard"},     {14, "wire conductor"},
      {15, "transmission tower"}, {16, "wire connector"}, {17, "bridge deck"},
      {18, "high noise"}};
  return names.contains(code) ? " " + names.at(code) : "";
}

}  // namespace

std::string Scores::headline() const {
  return fmt::format("accuracy {:.4f}, mean IoU {:.4f}", confusion.accuracy(), confusion.mean_iou());
}

Table Scores::by_class() const {
  Table table = {{"class", "count", "IoU", "recall", "precision"}};
  for (const int index : by_code(confusion.true_codes(), codes)) {
    const auto share = [&](std::uint64_t of) {
      return of == 0
                 ? "-"
                 : fmt::format("{:.3f}", static_cast<double>(confusion.count(index, index)) / static_cast<double>(of));
    };
    table.push_back({name_of_code(codes[index]) + (asprs ? asprs_suffix(codes[index]) : ""),
                     std::to_string(confusion.truly(index)), fmt::format("{:.3f}", confusion.iou(index)),
                     share(confusion.truly(index)), share(confusion.given(index))});
  }
  return table;
}

Table Scores::matrix() const {
  const std::vector<int> columns = by_code(confusion.all_codes(), codes);
  Table table = {{"truth \\ result"}};
  for (const int column : columns) table[0].push_back(name_of_code(codes[column]));
  for (const int row : by_code(confusion.true_codes(), codes)) {
    table.push_back({name_of_code(codes[row])});
    for (const int column : columns) table.back().push_back(std::to_string(confusion.count(row, column)));
  }
  return table;
}

Json Scores::as_json() const {
  Json json = {{"accuracy", confusion.accuracy()}, {"miou", confusion.mean_iou()}, {"scored", confusion.total()}};
  const std::vector<int> columns = by_code(confusion.all_codes(), codes);
  for (const int row : by_code(confusion.true_codes(), codes)) {
    const std::string name = name_of_code(codes[row]);
    json["iou"][name] = confusion.iou(row);
    for (const int column : columns)
      json["confusion"][name][name_of_code(codes[column])] = confusion.count(row, column);
  }
  return json;
}

}  // namespace terracut
