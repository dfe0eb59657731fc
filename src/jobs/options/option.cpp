#include "terracut/jobs/option.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace terracut {
namespace {

using Words = std::span<const std::string>;

std::vector<std::string> items_in(Words words) {
  std::vector<std::string> items;
  for (std::string_view word : words) {
    while (!word.empty()) {
      std::string_view item = word.substr(0, word.find(','));
      word.remove_prefix(std::min(item.size() + 1, word.size()));
      item.remove_prefix(std::min(item.find_first_not_of(' '), item.size()));
      if (!item.empty()) items.emplace_back(item.substr(0, item.find_last_not_of(' ') + 1));
    }
  }
  return items;
}

/// Reads words into each kind of target.
struct Reader {
  const Option& option;
  Words words;

  const std::string& word() const {
    if (words.size() != 1) option.refuse(fmt::format("{}", fmt::join(words, " ")), "one value");
    return words[0];
  }

  template <class Number>
  Number number(std::string_view text) const {
    Number value{};
    const auto [end, error] = std::from_chars(text.begin() + text.starts_with('+'), text.end(), value);
    if (error != std::errc() || end != text.end() || std::isnan(static_cast<double>(value)))
      option.refuse(text, std::is_integral_v<Number> ? "a whole number in range" : "a number");
    return value;
  }

  template <class Number>
  void operator()(Number* target) const
    requires std::is_arithmetic_v<Number>
  {
    *target = number<Number>(word());
  }
  void operator()(bool* target) const {
    const std::string answer = lower_case(word());
    *target = answer == "true" || answer == "yes";
    if (!*target && answer != "false" && answer != "no") option.refuse(word(), "true or false");
  }
  void operator()(std::optional<double>* target) const { *target = number<double>(word()); }
  void operator()(std::string* target) const { *target = word(); }
  void operator()(Path* target) const { *target = word(); }
  void operator()(std::vector<Path>* target) const { target->assign(words.begin(), words.end()); }
  void operator()(std::vector<std::string>* target) const { *target = items_in(words); }

  template <class Number>
  void operator()(std::vector<Number>* target) const {
    target->clear();
    for (const std::string& item : items_in(words)) target->push_back(number<Number>(item));
  }

  template <std::size_t kCount>
  void operator()(std::optional<std::array<double, kCount>>* target) const {
    std::vector<double> numbers;
    (*this)(&numbers);
    if (numbers.size() != kCount) option.refuse(fmt::format("{}", fmt::join(words, ",")), option.value_name);
    std::ranges::copy(numbers, target->emplace().begin());
  }

  void operator()(std::map<Code, Code>* target) const {
    for (const std::string& pair : items_in(words)) {
      const std::size_t colon = pair.find(':');
      if (colon == std::string::npos || pair.find('-') != std::string::npos)
        option.refuse(pair, "FROM:TO, such as 3:5");
      (*target)[number<Code>(pair.substr(0, colon))] = number<Code>(pair.substr(colon + 1));
    }
  }

  void operator()(std::optional<Units>* target) const {
    try {
      *target = Units::named(fmt::format("{}", fmt::join(words, ",")));
    } catch (const ArgumentError& error) {
      throw ArgumentError("--{}: {}", option.name, error.what());
    }
  }

  void operator()(const Option::Choice& choice) const {
    const auto found = std::ranges::find(choice.words, lower_case(word()));
    if (found == choice.words.end()) option.refuse(word(), fmt::format("one of {}", fmt::join(choice.words, ", ")));
    choice.set(found - choice.words.begin());
  }
};

struct Writer {
  template <class Value>
  std::string operator()(Value* target) const {
    return text_of(*target);
  }
  std::string operator()(const Option::Choice& choice) const {
    const std::optional<std::size_t> index = choice.get();
    return index ? choice.words[*index] : "";
  }

  static std::string text_of(bool flag) { return flag ? "true" : ""; }
  static std::string text_of(const std::string& text) { return text; }
  static std::string text_of(const Path& path) { return path.string(); }
  static std::string text_of(const Units& units) { return fmt::format("{},{}", units.horizontal_m, units.vertical_m); }
  static std::string text_of(const std::pair<const Code, Code>& pair) {
    return fmt::format("{}:{}", pair.first, pair.second);
  }
  template <class Value>
  static std::string text_of(const std::optional<Value>& value) {
    return value ? text_of(*value) : "";
  }
  template <class Value>
  static std::string text_of(const Value& value) {
    if constexpr (std::is_arithmetic_v<Value>) {
      return fmt::format("{}", value);
    } else {
      std::string text;
      for (const auto& item : value) text.append(text.empty() ? "" : ",").append(text_of(item));
      return text;
    }
  }
};

}  // namespace

void Option::set(std::span<const std::string> words) {
  std::visit(Reader{*this, words}, target);
  check();
  given = true;
}

void Option::check() const {
  if (allowed.empty()) return;
  for (const std::string& word : *std::get<std::vector<std::string>*>(target)) {
    if (std::ranges::count(allowed, word) == 0) refuse(word, fmt::format("any of {}", fmt::join(allowed, ", ")));
  }
}

std::string Option::text() const { return std::visit(Writer(), target); }

void Option::refuse(std::string_view value, std::string_view wanted) const {
  throw ArgumentError("--{} takes {}, not '{}'", name, wanted, value);
}

void add_group(Options& options, std::string_view group, Options more) {
  for (Option& option : more) options.emplace_back(std::move(option)).group = group;
}

Option* find_option(Options& options, std::string name) {
  std::ranges::replace(name, '_', '-');
  const auto found = std::ranges::find(options, name == "colors" ? "colours" : name, &Option::name);
  return found == options.end() ? nullptr : &*found;
}

void refuse_unused(const Options& options, const Options& defaults, std::initializer_list<std::string_view> groups,
                   std::string_view data) {
  for (std::size_t index = 0; index < options.size(); ++index) {
    const Option& option = options[index];
    require(std::ranges::count(groups, option.group) == 0 || option.text() == defaults[index].text(),
            "--{} does not apply to {}", option.name, data);
  }
}

}  // namespace terracut
