#include "gcx/process/fork.h"

#include <pthread.h>

#include "gcx/cycle/concurrent_mark.h"
#include "gcx/mutator/mutator.h"
#include "gcx/mutator/pause.h"
#include "record/records.h"

namespace dgcx::gcx {
namespace {

bool g_turn_is_for_fork = false;  // Guarded by the collection lock.

void before_fork() {
  const bool has_begun_turn = g_turns.begin_for_fork();
  CollectionLocked::lock();
  g_turn_is_for_fork = has_begun_turn;
  g_pacer.lock().lock();
  g_records.lock().lock();
  Quiescence::begin();
  g_host->before_fork();
}

void let_go_after_fork() {
  Quiescence::end();
  g_records.lock().unlock();
  g_pacer.lock().unlock();
  if (g_turn_is_for_fork) g_turns.end();
  g_collection_lock.unlock();
}

void after_fork_in_parent() {
  g_host->after_fork(false);
  let_go_after_fork();
}

void forget_other_threads() {
  g_fork_detector.rearm();
  g_turns.forget_other_threads();
  if (!t_has_turn) g_finalizers.abandon();
  g_markers.forget_helpers();
  g_concurrent.forget();
  g_tracking.forget();
  g_scavenger.forget();
  g_records.forget();
  g_pacer.update(
      [](SizingSettings& /*settings*/, Schedule& schedule) { schedule.lose_baseline(); });
  thread::forget_other_threads();
}

bool have_others_allocated() {
  bool any = false;
  for_each_mutator([&](const thread::Member& member, const Mutator& /*mutator*/) {
    any |= &member != thread::current() && member.on_exit != nullptr;
  });
  return any;
}

void after_fork_in_child() {
  // Those threads were using blocks, and their registers are gone, so there is no telling which.
  // A finalizer could undo what the parent still relies on, or meet a lock that nobody will
  // release.
  if (g_host->after_fork(true) || have_others_allocated()) g_finalizers.cancel_all();
  let_go_after_fork();
  forget_other_threads();
}

}  // namespace

bool watch_for_forks() {
  expect_to_take(Rank::kMalloc);
  return g_fork_detector.open() &&
         pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
}

void recover_from_unannounced_fork() {
  thread::registry_lock().reset();
  g_heap.recover_from_fork();
  forget_other_threads();
}

}  // namespace dgcx::gcx
