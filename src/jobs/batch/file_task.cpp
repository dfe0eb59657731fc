#include "batch/file_task.hpp"

#include "terracut/base/apart.hpp"

namespace terracut {
namespace {

using nlohmann::json;

/// CBOR, since a file's name need not be the UTF-8 that JSON demands.
std::string encode(const json& value) {
  std::string bytes;
  json::to_cbor(value, bytes);
  return bytes;
}

/// A worker has another current folder.
std::string whole(const Path& path) { return std::filesystem::absolute(path).string(); }

}  // namespace

Path FileTask::extra(const std::string& kind) const {
  const auto found = extras.find(kind);
  return found == extras.end() ? Path() : found->second;
}

std::vector<Path> FileTask::outputs() const {
  std::vector<Path> all = {output};
  for (const auto& [kind, path] : extras) all.push_back(path);
  return all;
}

std::vector<Outcome> attempt(const Labeller& labeller, std::span<const FileTask> group, const Progress& progress) {
  std::vector<Outcome> outcomes;
  try {
    run_apart([&] { outcomes = about_file(group[0].input, [&] { return labeller(group, progress); }); });
  } catch (const InputError& error) {
    if (group.size() == 1) return {{.failure = error.what()}};
    // Halving the group finds the bad file, and keeps most of the saving on the others.
    for (const auto half : {group.first(group.size() / 2), group.subspan(group.size() / 2)})
      std::ranges::move(attempt(labeller, half, progress), std::back_inserter(outcomes));
  }
  return outcomes;
}

json json_of(const std::optional<Units>& units) {
  return units ? json{units->horizontal_m, units->vertical_m} : json();
}

std::optional<Units> units_from(const json& units) {
  return units.is_null() ? std::nullopt : std::optional(Units{units.at(0), units.at(1)});
}

std::string encode_task(const FileTask& task, const std::string& command, const json& settings) {
  std::map<std::string, std::string> extras;
  for (const auto& [kind, path] : task.extras) extras[kind] = whole(path);
  std::vector<std::string> neighbours;
  std::ranges::transform(task.neighbours, std::back_inserter(neighbours), whole);
  return encode({{"version", TERRACUT_VERSION},
                 {"command", command},
                 {"settings", settings},
                 {"input", whole(task.input)},
                 {"output", whole(task.output)},
                 {"extras", extras},
                 {"neighbours", neighbours},
                 {"corner", task.corner},
                 {"density", task.density}});
}

Outcome decode_outcome(std::string_view bytes) { return json::from_cbor(bytes).get<Outcome>(); }

std::string failed_outcome(std::string_view cause) { return encode(Outcome{.failure = std::string(cause)}); }

std::string classify_task(std::string_view task, const Progress& progress) {
  const json order = json::from_cbor(task, true, false);
  if (!order.contains("version") || order["version"] != TERRACUT_VERSION) {
    throw Error("a worker has terracut {}, and was sent a task by another release", TERRACUT_VERSION);
  }
  const std::map<std::string, std::string> extras = order.at("extras");
  const std::vector<std::string> neighbours = order.at("neighbours");
  const FileTask file{order.at("input").get<std::string>(),
                      order.at("output").get<std::string>(),
                      {extras.begin(), extras.end()},
                      {neighbours.begin(), neighbours.end()},
                      order.at("corner"),
                      order.at("density")};
  const auto labeller_from = order.at("command") == "ground" ? ground_labeller_from : classify_labeller_from;
  return encode(attempt(labeller_from(order.at("settings")), {&file, 1}, progress)[0]);
}

}  // namespace terracut
