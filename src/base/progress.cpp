#include "terracut/base/progress.hpp"

#include "terracut/base/error.hpp"

namespace terracut {

void Progress::advance(std::string_view unit, std::size_t done, std::size_t total) const {
  if (on_advance) on_advance(unit, done, total);
  check();
}

void Progress::check() const {
  if (stop_wanted && stop_wanted()) throw Cancelled();
}

void Progress::warn(std::string_view text) const {
  if (on_warning) on_warning(text);
}

}  // namespace terracut
