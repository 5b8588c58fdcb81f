#include "gcx/process/life.h"

#include "arch/linux/fence.h"
#include "arch/linux/machine.h"
#include "gcx/process/fork.h"

namespace dgcx::gcx {
namespace {

size_t heap_capacity(const Options& options) {
  return options.max_heap != 0 ? options.max_heap : std::max(4 * arch::memory_size(), 16 * kGiB);
}

// A runtime cannot recover from running out of memory while it starts.
bool set_memory_aside_for_host(Parts& parts) {
  return parts.registrations.open() && parts.mutators.reserve_own();
}

}  // namespace

bool open(Parts& parts, const Options& options) {
  parts.setup.options = options;
  arch::prepare_fences();
  const Callback recover{
      [](void* own) { recover_from_unannounced_fork(*static_cast<Parts*>(own)); }, &parts};
  // The heap takes as many addresses as it can get, so it comes after the rest.
  return set_memory_aside_for_host(parts) && parts.markers.open() && parts.finalizers.open() &&
         parts.fork_alarm.open(recover) && parts.heap.open(heap_capacity(options));
}

bool serve(Parts& parts, Host& host, Listener& listener) {
  if (!set_memory_aside_for_host(parts)) return false;
  parts.setup.listener = &listener;
  parts.setup.host = &host;
  parts.turns.allow_for_lost_turns(!host.exceptions_run_cleanups());
  return true;
}

void forget_host_data(Parts& parts) {
  {
    const Locked locked(parts.collection_lock);
    const Quiescence quiescence(parts.world);
    parts.finalizers.cancel_all();
  }
  parts.registrations.clear();
}

void dismiss_threads(Parts& parts) {
  parts.background.threads().dismiss();
  parts.tracking.dismiss();
  parts.scavenger.dismiss();
  parts.markers.helpers().dismiss();
}

void rest_threads(Parts& parts) {
  parts.turns.during([&] {
    if (!t_has_turn) return;
    {
      const Locked locked(parts.collection_lock);
      parts.pacer.update(
          [](SizingSettings& /*settings*/, Schedule& schedule) { schedule.lose_baseline(); });
      const Quiescence quiescence(parts.world);
      parts.cycle.spoil();
    }
    dismiss_threads(parts);
  });
}

}  // namespace dgcx::gcx
