#include <yaml-cpp/yaml.h>

#include <regex>
#include <set>

#include "terracut/jobs/option.hpp"

namespace terracut {
namespace {

constexpr std::size_t kMaxBytes = 1 << 16;

std::vector<std::string> words_of(const YAML::Node& value) {
  return value.IsSequence() ? value.as<std::vector<std::string>>() : std::vector{value.as<std::string>()};
}

/// A name that is no file or folder there may be a topic, or a folder of the recording, and stays as it is.
void start_from(const Path& folder, std::vector<std::string>& paths) {
  for (std::string& path : paths) {
    if (std::filesystem::exists(folder / path)) path = (folder / path).string();
  }
}

void apply_text(const std::string& text, const Path& folder, Options& options) {
  const YAML::Node settings = YAML::Load(std::regex_replace(text, std::regex("\r\n?"), "\n"));
  if (!settings.IsMap() && !settings.IsNull()) throw InputError("it must hold lines such as 'camera-height: 0.4'");
  std::set<const Option*> seen;
  for (const auto& setting : settings) {
    const std::string name = lower_case(setting.first.as<std::string>());
    Option* option = find_option(options, name.substr(name.starts_with("--") ? 2 : 0));
    if (option == nullptr || option->use != Option::kOptional || option->name == "config")
      throw InputError("'{}' is not an option that it can set here", name);
    if (!seen.insert(option).second) throw InputError("it sets '{}' twice", name);
    if (option->given || setting.second.IsNull()) continue;
    std::vector<std::string> words = words_of(setting.second);
    if (std::holds_alternative<Path*>(option->target) || std::holds_alternative<std::vector<Path>*>(option->target))
      start_from(folder, words);
    option->set(words);
  }
}

}  // namespace

void apply_config(const Path& path, Options& options) {
  about_file(path, [&] {
    const std::string text = read_file(path, kMaxBytes + 1);
    if (text.size() > kMaxBytes) throw InputError("it is over {} bytes, too large for a file of options", kMaxBytes);
    try {
      apply_text(text, path.parent_path(), options);
    } catch (const YAML::Exception& error) {
      throw InputError("line {} is not of the form 'name: value' ({})", error.mark.line + 1, error.msg);
    }
  });
}

}  // namespace terracut
