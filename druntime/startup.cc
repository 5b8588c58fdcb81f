#include "druntime/startup.h"

#include <utility>

#include "base/errno_guard.h"
#include "druntime/adoption.h"
#include "druntime/anchor.h"
#include "druntime/environment.h"
#include "gcx/record/records.h"

DGCX_DEFINE_ANCHOR(dgcx_anchor);

namespace dgcx::druntime {
namespace {

// Early, in case another constructor in the same program starts the runtime.
[[gnu::constructor(101)]] void on_load() { start_up(); }

[[gnu::destructor(102)]] void on_exit() { report_at_exit(); }

}  // namespace

void start_up() {
  static bool started = false;
  if (std::exchange(started, true)) return;
  const ErrnoGuard errno_guard;
  require_adoption(take_requirement_from_environment());
  keep_from_children_if_asked();
  gcx::g_records.read_options();
  adopt(linked_symbols());
  require_adoption(false);
}

}  // namespace dgcx::druntime
