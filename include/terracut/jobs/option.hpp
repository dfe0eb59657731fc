#pragma once

#include <map>
#include <variant>

#include "terracut/io/cloud_file.hpp"

namespace terracut {

/// One member of an options struct, as users name it. The command line, Python, the ROS node and configuration files
/// all set members through these, so each option is defined once, and its default is the struct's own.
struct Option {
  /// One of a few words, for an enum.
  struct Choice {
    std::vector<std::string> words;
    std::function<void(std::size_t)> set;
    std::function<std::optional<std::size_t>()> get;
  };
  /// The struct must outlive the option.
  using Target = std::variant<bool*, int*, std::uint64_t*, double*, std::optional<double>*, std::string*, Path*,
                              std::vector<Path>*, std::vector<std::string>*, std::vector<Code>*, std::vector<double>*,
                              std::optional<std::array<double, 4>>*, std::optional<std::array<double, 7>>*,
                              std::map<Code, Code>*, std::optional<Units>*, Choice>;
  enum Use { kOptional, kRequired, kPositional };

  std::string name;  ///< With hyphens, as in max-range.
  Target target;
  std::string value_name;  ///< Such as METRES.
  std::string help;
  Use use = kOptional;
  std::string group = "Options";
  /// If not empty, the only words that a list may hold.
  std::vector<std::string> allowed;
  bool given = false;

  /// From words as a user types them, where commas separate the items of a list. Throws ArgumentError.
  void set(std::span<const std::string> words);
  /// Throws ArgumentError for a word that is not allowed.
  void check() const;
  /// Its value as a user would type it. Empty if it has none.
  std::string text() const;
  /// Throws ArgumentError, which names the option.
  [[noreturn]] void refuse(std::string_view value, std::string_view wanted) const;
};

using Options = std::vector<Option>;

/// `Target` is the enum, or an optional one.
template <class Enum, class Target>
Option::Choice choice_of(Target& target, const std::vector<std::pair<std::string, Enum>>& choices) {
  Option::Choice choice{{},
                        [&target, choices](std::size_t index) { target = choices[index].second; },
                        [&target, choices]() -> std::optional<std::size_t> {
                          for (std::size_t index = 0; index < choices.size(); ++index) {
                            if (target == choices[index].second) return index;
                          }
                          return std::nullopt;
                        }};
  for (const auto& [word, value] : choices) choice.words.push_back(word);
  return choice;
}

/// Adds options under a heading of the help.
void add_group(Options& options, std::string_view group, Options more);

/// Null if there is none. Underscores count as hyphens.
Option* find_option(Options& options, std::string name);

/// Sets the options that were not given from a YAML file of names and values. Paths in it start from its own folder.
/// Throws InputError, which names the file.
void apply_config(const Path& path, Options& options);

/// Throws ArgumentError if an option in one of `groups` differs from the same in `defaults`. `data` is what they are of
/// no use for.
void refuse_unused(const Options& options, const Options& defaults, std::initializer_list<std::string_view> groups,
                   std::string_view data);

}  // namespace terracut
