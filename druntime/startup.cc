#include "druntime/startup.h"

#include <utility>

#include "base/compiler.h"
#include "base/errno_guard.h"
#include "druntime/adoption.h"
#include "druntime/anchor.h"
#include "druntime/environment.h"

// Linking with `-u dgcx_anchor` pulls this object, and so the collector, out of the archive. The
// section tells `dgcx run` that a program has dgcx inside, even after it has been stripped.
DGCX_EXPORT __attribute__((section(DGCX_ANCHOR_SECTION), used, retain)) const char dgcx_anchor = 1;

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
