#include "gcx/mutator/mutators.h"

#include <utility>

#include "base/mapping.h"
#include "thread/gate.h"

namespace dgcx::gcx {

bool Mutators::reserve_own() {
  thread::Member* member = thread::enroll();
  if (member == nullptr) return false;
  const thread::InsideGate inside(*member);
  if (member->client == nullptr) member->client = map_memory(sizeof(Mutator));
  return member->client != nullptr;
}

Mutator* Mutators::admit_own() {
  if (!setup_.host->admit_mutator() || !reserve_own()) return nullptr;
  thread::Member& member = *thread::current();
  const thread::InsideGate inside(member);
  auto* mutator = static_cast<Mutator*>(member.client);
  mutator->owner = this;
  mutator->is_admitted = true;
  mutator->number = admissions_++;
  member.on_exit = on_thread_exit;
  return mutator;
}

void Mutators::on_thread_exit(thread::Member& member) {
  Mutators& self = *static_cast<Mutator*>(member.client)->owner;
  self.fork_alarm_.check();
  if (&member == thread::current()) self.setup_.host->on_mutator_exit();
  self.release(member);
}

void Mutators::release(thread::Member& member) {
  const thread::InsideGate inside(member);
  auto& mutator = *static_cast<Mutator*>(member.client);
  allocated_by_ended_threads_ += mutator.cache.retire(heap_);
  mutator.is_admitted = false;
  if (std::exchange(mutator.is_seated, false)) commons_.leave_seat();
  mutator.bytes_at_last_collection = mutator.outgrown_size = 0;
  mutator.notes = {};
  if (t_cache.is(mutator.cache)) t_cache.set(nullptr);
}

void Mutators::release_own() {
  if (own() != nullptr) release(*thread::current());
}

void Mutators::return_own_spans() {
  Mutator* self = own();
  if (self == nullptr) return;
  const thread::InsideGate inside(*thread::current());
  self->cache.return_spans(heap_);
}

size_t Mutators::own_allocated_bytes() {
  return own() == nullptr ? 0 : own()->cache.allocated_bytes();
}

void Mutators::restart_own_sampling() {
  Mutator* self = own();
  if (self == nullptr) return;
  self->notes = {};
  self->cache.sampler() = {};
  t_cache.set(nullptr);
}

size_t Mutators::total_allocated_bytes() const {
  size_t total = allocated_by_ended_threads_;
  for_each([&](const thread::Member& /*member*/, const Mutator& mutator) {
    total += mutator.cache.allocated_bytes();
  });
  return total;
}

bool Mutators::have_others_allocated() const {
  bool any = false;
  for_each([&](const thread::Member& member, const Mutator& /*mutator*/) {
    any |= &member != thread::current() && member.on_exit != nullptr;
  });
  return any;
}

unsigned Mutators::count_busy(Duration since) const {
  constexpr size_t kBytesPerMicrosecond = 16;
  const size_t much =
      std::max<size_t>(128 * kKiB, since / std::chrono::microseconds(1) * kBytesPerMicrosecond);
  unsigned count = 0;
  for_each([&](const thread::Member& /*member*/, Mutator& mutator) {
    const size_t bytes = mutator.cache.allocated_bytes();
    if (bytes - std::exchange(mutator.bytes_at_last_collection, bytes) >= much) ++count;
  });
  return count;
}

void Mutators::for_each_cache(FunctionRef<void(ThreadCache&)> visit) const {
  for_each([&](const thread::Member& /*member*/, Mutator& mutator) {
    if (mutator.is_seated) visit(mutator.cache);
  });
  commons_.for_each(visit);
}

void Mutators::colour_reserved(Colour colour) const {
  for_each_cache([&](const ThreadCache& cache) { cache.colour_reserved(heap_.spans(), colour); });
}

}  // namespace dgcx::gcx
