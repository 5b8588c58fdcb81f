#include "gcx/process/fork.h"

#include "thread/loaded_objects.h"

namespace dgcx::gcx {
namespace {

void hold_still(Parts& parts) {
  parts.collection_lock.lock();
  parts.pacer.lock().lock();
  parts.setup.listener->hold_still();
  parts.world.quiesce();
}

void let_go(Parts& parts) {
  parts.world.end_quiescence();
  parts.setup.listener->let_go();
  parts.pacer.lock().unlock();
  parts.collection_lock.unlock();
}

void forget_other_threads(Parts& parts) {
  parts.fork_alarm.rearm();
  parts.turns.forget_other_threads();
  if (!t_has_turn) parts.finalizers.abandon();
  parts.markers.forget_helpers();
  parts.background.forget();
  parts.cycle.spoil();
  parts.tracking.forget();
  parts.scavenger.forget();
  parts.mutators.restart_own_sampling();
  parts.setup.listener->forget_parent();
  parts.pacer.update(
      [](SizingSettings& /*settings*/, Schedule& schedule) { schedule.lose_baseline(); });
  thread::forget_other_threads();
}

}  // namespace

void before_fork(Parts& parts) {
  parts.turns.begin_for_fork();
  hold_still(parts);
  parts.setup.host->before_fork();
}

void after_fork_in_parent(Parts& parts) {
  parts.setup.host->after_fork(false);
  let_go(parts);
  parts.turns.end_for_fork();
}

void after_fork_in_child(Parts& parts) {
  // The other threads were using blocks, and their registers are gone, so there is no telling
  // which. A finalizer could undo what the parent still relies on, or meet a lock that nobody will
  // release.
  if (parts.setup.host->after_fork(true) || parts.mutators.have_others_allocated())
    parts.finalizers.cancel_all();
  let_go(parts);
  parts.turns.end_for_fork();
  forget_other_threads(parts);
}

void recover_from_unannounced_fork(Parts& parts) {
  thread::registry_lock().reset();
  parts.registrations.lock().reset();  // A slice may have been reading them.
  parts.heap.recover_from_fork();
  parts.mutators.commons().empty_after_fork(parts.heap);
  forget_other_threads(parts);
}

void with_held_still(Parts& parts, FunctionRef<void()> work) {
  // Or a thread could be stopped halfway through that.
  if (parts.setup.host != nullptr) parts.planner.apply_tuning();
  const auto while_still = [&] {
    hold_still(parts);
    work();
    let_go(parts);
  };
  parts.turns.during([](Turns::Work held) { thread::with_loader_locked(held); }, while_still,
                     [] {});
}

}  // namespace dgcx::gcx
