#include "druntime/d/startup.h"

#include <utility>

#include "base/errno_guard.h"
#include "druntime/common/anchor.h"
#include "druntime/d/adoption.h"
#include "druntime/d/environment.h"
#include "druntime/d/hidden_runtime.h"
#include "druntime/d/rebinding.h"
#include "druntime/d/refusal.h"
#include "record/recorder.h"
#include "thread/loaded_objects.h"
#include "thread/ring_watch.h"

DGCX_DEFINE_ANCHOR(dgcx_anchor);

namespace dgcx::druntime {
namespace {

bool is_in_a_library(const void* address) {
  return *thread::object_at(address_of(address)).path != '\0';
}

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
  record::g_recorder.read_options();
  const SymbolAddresses linked = linked_symbols();
  const bool has_own_runtime = meet_hidden_runtime(linked);
  if (has_own_runtime) require_adoption(false);
  // Beside the program's own runtime, one of its libraries may have brought a shared one.
  if ((!has_own_runtime || is_in_a_library(linked[Symbol::kGetThis])) && adopt(linked))
    rebind_hooks();
  if (has_seen_runtime() && !options().use_stock) thread::watch_for_unmapped_rings();
  require_adoption(false);
}

}  // namespace dgcx::druntime
