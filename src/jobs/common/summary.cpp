#include "terracut/jobs/summary.hpp"

namespace terracut {

std::string as_json(const Summary& summary) {
  Json json = summary.data;
  json["failures"] = summary.failures;
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace terracut
