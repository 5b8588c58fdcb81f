#include "thread/registry.h"

#include <unistd.h>

#include <new>
#include <utility>

#include "base/mapping.h"
#include "base/message.h"

namespace dgcx::thread {
namespace {

constinit Lock g_lock{Rank::kGate};
Member* g_first = nullptr;
Member* g_spare = nullptr;
pthread_key_t g_exit_key;
bool g_has_exit_key = false;
constinit std::atomic<unsigned> g_count{0};
constinit std::atomic<unsigned> g_programs_count{0};
constinit std::atomic<void (*)()> g_on_last_exit{nullptr};
constinit std::atomic<pid_t> g_exited_main{0};  // Its id, which the child of a fork does not have.

Member* take_spare_member() {
  if (g_spare == nullptr) {
    constexpr size_t kBatch = 16;
    auto* batch = static_cast<Member*>(map_memory(kBatch * sizeof(Member)));
    if (batch == nullptr) return nullptr;
    for (size_t i = 0; i < kBatch; ++i) g_spare = new (batch + i) Member{.next = g_spare};
  }
  Member* member = g_spare;
  g_spare = member->next;
  return member;
}

// Returns whether it was the last of the program's.
bool stop_counting(Member& member) {
  return std::exchange(member.keeps_process_alive, false) && --g_programs_count == 0;
}

void retire(Member& member) {
  stop_counting(member);
  if (member.on_exit != nullptr) member.on_exit(member);
  if (member.on_exit_attached != nullptr) member.on_exit_attached(member);
  const Locked locked(g_lock);
  (member.previous != nullptr ? member.previous->next : g_first) = member.next;
  if (member.next != nullptr) member.next->previous = member.previous;
  if (t_current == &member) t_current = nullptr;
  --g_count;
  g_spare = new (&member) Member{.client = member.client, .next = g_spare};
}

// Waits one round, since the program's own thread-exit destructors may still use the heap.
void on_thread_exit(void* value) {
  auto& member = *static_cast<Member*>(value);
  if (!std::exchange(member.exit_deferred, true) && pthread_setspecific(g_exit_key, value) == 0)
    return;
  if (gettid() == getpid()) g_exited_main = getpid();
  if (auto* callback = g_on_last_exit.load(); callback != nullptr && stop_counting(member))
    callback();
  retire(member);
}

}  // namespace

Member* enroll(Owner owner) {
  if (t_current != nullptr) return t_current;
  {
    const Locked locked(g_lock);
    if (!g_has_exit_key) g_has_exit_key = pthread_key_create(&g_exit_key, on_thread_exit) == 0;
    Member* member = g_has_exit_key ? take_spare_member() : nullptr;
    if (member == nullptr) return nullptr;
    member->handle = pthread_self();
    member->keeps_process_alive = owner == Owner::kProgram;
    if (member->keeps_process_alive) ++g_programs_count;
    ++g_count;
    member->next = g_first;
    if (g_first != nullptr) g_first->previous = member;
    g_first = t_current = member;
  }
  expect_to_take(Rank::kMalloc);
  if (pthread_setspecific(g_exit_key, t_current) != 0) retire(*t_current);
  return t_current;
}

unsigned member_count() { return g_count.load(std::memory_order_relaxed); }

void on_last_exit(void (*callback)()) { g_on_last_exit = callback; }
bool has_main_thread_exited() { return g_exited_main == getpid(); }

Lock& registry_lock() { return g_lock; }

Member* first_member() {
  DGCX_CHECK(g_lock.is_held());
  return g_first;
}

void remove_exit_callback() {
  const Locked locked(g_lock);
  if (std::exchange(g_has_exit_key, false)) pthread_key_delete(g_exit_key);
}

void forget_other_threads() {
  for (Member* member = g_first; member != nullptr;) {
    Member* next = member->next;
    if (member != t_current) retire(*member);
    member = next;
  }
}

}  // namespace dgcx::thread
