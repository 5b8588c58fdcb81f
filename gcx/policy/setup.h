#pragma once

#include "base/options.h"
#include "gcx/events.h"
#include "gcx/host.h"

namespace dgcx::gcx {

// All that a collector is given from outside. The parts only read it, but for the planner, which
// fills in the tuning before the first allocation, and changes options with the turn and the
// collection lock.
struct Setup {
  Options options;
  Tuning tuning;
  Host* host = nullptr;
  Listener nobody;
  Listener* listener = &nobody;

  bool allows_threads() const { return tuning.max_helpers != 0; }

  // The one that the user, the host or the build asks for.
  Mode mode() const {
    return tuning.wants_short_pauses && !options.has("mode") ? Mode::kConcurrent : options.mode;
  }
};

}  // namespace dgcx::gcx
