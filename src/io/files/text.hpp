#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>
#include <vector>

namespace terracut {

inline constexpr std::string_view kBlanks = " \t\r\n";

/// Removes and returns the next run of characters that are not separators. Empty at the end.
inline std::string_view take_word(std::string_view& text, std::string_view separators = kBlanks) {
  const auto separates = [&](char letter) { return std::ranges::find(separators, letter) != separators.end(); };
  const auto* first = std::ranges::find_if_not(text, separates);
  const auto* last = std::find_if(first, text.end(), separates);
  text = {last, text.end()};
  return {first, last};
}

inline std::vector<std::string_view> split(std::string_view text, std::string_view separators = kBlanks) {
  std::vector<std::string_view> words;
  for (auto word = take_word(text, separators); !word.empty(); word = take_word(text, separators))
    words.push_back(word);
  return words;
}

/// Nothing unless the whole word is a number.
template <class Number>
std::optional<Number> parse(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  return error == std::errc() && end == word.end() ? std::optional(number) : std::nullopt;
}

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

}  // namespace terracut
