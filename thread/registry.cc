#include "thread/registry.h"

#include <new>
#include <utility>

#include "base/mapping.h"
#include "base/message.h"
#include "thread/world.h"

namespace dgcx::thread {
namespace {

constinit Lock g_lock;
Record* g_first = nullptr;
Record* g_spare = nullptr;
pthread_key_t g_exit_key;
bool g_has_exit_key = false;

Record* take_spare_record() {
  if (g_spare == nullptr) {
    constexpr size_t kBatch = 16;
    auto* batch = static_cast<Record*>(map_memory(kBatch * sizeof(Record)));
    if (batch == nullptr) return nullptr;
    for (size_t i = 0; i < kBatch; ++i) g_spare = new (batch + i) Record{.next = g_spare};
  }
  Record* record = g_spare;
  g_spare = record->next;
  return record;
}

void retire(Record& record) {
  if (record.on_exit != nullptr) record.on_exit(record);
  if (record.on_exit_attached != nullptr) record.on_exit_attached(record);
  const Locked locked(g_lock);
  (record.previous != nullptr ? record.previous->next : g_first) = record.next;
  if (record.next != nullptr) record.next->previous = record.previous;
  if (t_current == &record) t_current = nullptr;
  g_spare = new (&record) Record{.client = record.client, .next = g_spare};
}

// Waits one round, since the program's own thread-exit destructors may still use the heap.
void on_thread_exit(void* value) {
  auto& record = *static_cast<Record*>(value);
  if (std::exchange(record.exit_deferred, true) || pthread_setspecific(g_exit_key, value) != 0)
    retire(record);
}

}  // namespace

Record* enroll() {
  if (t_current != nullptr) return t_current;
  {
    const Locked locked(g_lock);
    if (!g_has_exit_key) g_has_exit_key = pthread_key_create(&g_exit_key, on_thread_exit) == 0;
    Record* record = g_has_exit_key ? take_spare_record() : nullptr;
    if (record == nullptr) return nullptr;
    record->handle = pthread_self();
    record->next = g_first;
    if (g_first != nullptr) g_first->previous = record;
    g_first = t_current = record;
  }
  expect_no_lock();  // This may call malloc.
  if (pthread_setspecific(g_exit_key, t_current) != 0) retire(*t_current);
  return t_current;
}

Lock& registry_lock() { return g_lock; }

Record* first_record() {
  DGCX_CHECK(g_lock.is_held());
  return g_first;
}

void remove_exit_callback() {
  const Locked locked(g_lock);
  if (std::exchange(g_has_exit_key, false)) pthread_key_delete(g_exit_key);
}

void forget_other_threads() {
  for (Record* record = g_first; record != nullptr;) {
    Record* next = record->next;
    if (record != t_current) retire(*record);
    record = next;
  }
}

}  // namespace dgcx::thread
