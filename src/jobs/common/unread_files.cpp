#include "common/unread_files.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "common/inputs.hpp"
#include "terracut/io/cloud_file.hpp"
#include "terracut/io/image_file.hpp"

namespace terracut {
namespace {

constexpr std::size_t kMostNamed = 20;

bool is_companion(const Path& file) {
  constexpr auto kExtensions =
      std::to_array<std::string_view>({".label", ".prj", ".lax", ".lasx", ".tfw", ".json", ".xml", ".yaml", ".yml",
                                       ".conf", ".md", ".pdf", ".html", ".model"});
  // The last two are terracut's own reports.
  constexpr auto kStarts = std::to_array<std::string_view>(
      {"calib", "poses", "times", "readme", "licen", "source.", "thumbs.db", "summary.csv", "frames.csv"});
  const std::string name = lower_case(file.filename().string());
  return std::ranges::count(kExtensions, extension_of(file)) > 0 ||
         std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); });
}

bool is_unread(const Path& file) { return !is_companion(file) && !is_image_file(file) && !is_cloud_file(file); }

}  // namespace

void warn_of_unread_files(std::span<const Path> paths, const Path& except, const Progress& progress) {
  for (const Path& folder : paths) {
    if (!std::filesystem::is_directory(folder)) continue;
    const bool holds_except = !except.empty() && !is_within(resolved(folder), resolved(except));
    std::vector<std::string> names;
    for (const Path& file : list_files(folder, is_unread, true)) {
      if (!holds_except || !is_within(resolved(file), resolved(except)))
        names.push_back(file.lexically_relative(folder).string());
    }
    if (names.empty()) continue;
    const std::size_t count = names.size();
    names.resize(std::min(count, kMostNamed));
    progress.warn(fmt::format(
        "{}: passed over {} that could not be read as a cloud or an image: {}{}. Name one by itself to see why",
        folder.string(), counted(count, "file"), fmt::join(names, ", "), count > kMostNamed ? " and more" : ""));
  }
}

}  // namespace terracut
