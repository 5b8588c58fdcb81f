#include "gcx/mutator/mutator.h"

#include "base/mapping.h"
#include "gcx/check/checks.h"
#include "gcx/cycle/collection.h"
#include "gcx/process/fork.h"
#include "gcx/process/process.h"
#include "thread/gate.h"

namespace dgcx::gcx {
namespace {

constinit std::atomic<size_t> g_allocated_by_ended_threads{0};

void empty_mutator(thread::Member& member) {
  const thread::InsideGate inside(member);
  auto& mutator = *static_cast<Mutator*>(member.client);
  g_allocated_by_ended_threads += mutator.cache.retire(g_heap);
  mutator.bytes_at_last_collection = 0;
  mutator.watching = {};
  if (t_mutator == &mutator) t_mutator = nullptr;
}

void retire_mutator(thread::Member& member) {
  notice_fork();
  if (&member == thread::current()) g_host->on_mutator_exit();
  empty_mutator(member);
}

}  // namespace

bool reserve_own_mutator() {
  thread::Member* member = thread::enroll();
  if (member == nullptr) return false;
  const thread::InsideGate inside(*member);
  if (member->client == nullptr) member->client = map_memory(sizeof(Mutator));
  return member->client != nullptr;
}

Mutator* own_mutator() {
  if (t_mutator != nullptr) return t_mutator;
  notice_fork();
  start_tracking_if_asked();
  if (!g_host->admit_mutator() || !reserve_own_mutator()) return nullptr;
  thread::Member& member = *thread::current();
  const thread::InsideGate inside(member);
  member.on_exit = retire_mutator;
  t_mutator = static_cast<Mutator*>(member.client);
  t_mutator->cache.set_single_blocks(g_checks.stress_interval != 0);
  return t_mutator;
}

void release_own_mutator() {
  if (t_mutator != nullptr) empty_mutator(*thread::current());
}

void return_own_spans() {
  if (t_mutator == nullptr) return;
  const thread::InsideGate inside(*thread::current());
  t_mutator->cache.return_spans(g_heap);
}

size_t total_allocated_bytes() {
  size_t total = g_allocated_by_ended_threads;
  for_each_mutator([&](const thread::Member& /*member*/, const Mutator& mutator) {
    total += mutator.cache.allocated_bytes();
  });
  return total;
}

}  // namespace dgcx::gcx
