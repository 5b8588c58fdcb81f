#include "druntime/startup.h"

#include <utility>

#include "base/errno_guard.h"
#include "druntime/adoption.h"
#include "druntime/anchor.h"
#include "druntime/environment.h"

DGCX_DEFINE_ANCHOR(dgcx_anchor);

namespace dgcx::druntime {
namespace {

// Early, in case another constructor in the same program starts the runtime.
[[gnu::constructor(101)]] void on_load() { start_up(); }

[[gnu::destructor(102)]] void on_exit() { print_exit_summary(); }

}  // namespace

void start_up() {
  static bool started = false;
  if (std::exchange(started, true)) return;
  const ErrnoGuard errno_guard;
  require_adoption(take_requirement_from_environment());
  keep_from_children_if_asked();
  adopt(linked_symbols());
  require_adoption(false);
}

}  // namespace dgcx::druntime
