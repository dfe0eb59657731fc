#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace terracut {

using Numbers = std::vector<double>;

/// The settings in a calibration's text, whatever its syntax: YAML, OpenCV's XML, INI, or lines of a name and numbers.
/// Names are in lower case, with dots between their levels. Matrices are flat. Everything throws InputError.
class Entries {
 public:
  explicit Entries(std::string_view text);

  /// Puts `prefix` before the names of the other.
  void merge(const Entries& other, const std::string& prefix = "");

  /// Each takes names with blanks between them, puts `prefix` before each, and goes by the first that is there.
  bool has(const std::string& prefix, std::string_view names) const { return find(prefix, names) != nullptr; }
  /// In lower case, or empty.
  std::string word(const std::string& prefix, std::string_view names) const;
  /// Empty if it is not there. A `count` of 0 takes any.
  Numbers numbers(const std::string& prefix, std::string_view names, std::size_t count = 0) const;
  /// Without a `fallback`, it must be there.
  double number(const std::string& prefix, std::string_view names, std::optional<double> fallback = {}) const;
  Numbers required(const std::string& prefix, std::string_view names, std::size_t count) const;

  struct Entry {
    std::vector<std::string> words;
    bool contradicted = false;
  };
  using Table = std::map<std::string, Entry>;

 private:
  const Table::value_type* find(const std::string& prefix, std::string_view names) const;

  Table table_;
};

}  // namespace terracut
