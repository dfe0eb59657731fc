#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace terracut {

using Json = nlohmann::ordered_json;

/// What a job did. A job throws if it cannot go on at all.
struct Summary {
  std::string text;
  Json data = Json::object();
  /// One message for each frame or file that it had to skip. They were also given as warnings on the way.
  std::vector<std::string> failures;
};

/// Its data, with its failures.
std::string as_json(const Summary& summary);

}  // namespace terracut
