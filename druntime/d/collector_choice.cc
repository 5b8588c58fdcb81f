#include "druntime/d/collector_choice.h"

#include <cstdlib>
#include <cstring>

#include "druntime/d/gc_object.h"
#include "druntime/d/gcopt.h"

namespace dgcx::druntime {
namespace {

// As registerGCFactory() does, which a compiler may have inlined away. The runtime frees the array.
// Of two entries with one name it takes the first, so that is replaced.
bool register_factory(std::string_view name) {
  struct Entry {
    String name;
    void* (*factory)();
    void* thread_hook;  // From 2.112.
  };
  const Entry entry{to_d(name), create_gc_object, nullptr};
  const size_t size = g_runtime.has_thread_hooks() ? sizeof entry : offsetof(Entry, thread_hook);
  Bytes& entries = *g_runtime.data<Bytes>(Symbol::kRegistry);
  for (std::byte* at = entries.ptr; at != entries.ptr + entries.length * size; at += size) {
    if (from_d(reinterpret_cast<Entry*>(at)->name) != name) continue;
    std::memcpy(at, &entry, size);
    return true;
  }
  expect_to_take(Rank::kMalloc);
  auto* grown = static_cast<std::byte*>(std::realloc(entries.ptr, (entries.length + 1) * size));
  if (grown == nullptr) return false;
  std::memcpy(grown + entries.length * size, &entry, size);
  entries = {entries.length + 1, grown};
  return true;
}

}  // namespace

std::string_view running_collector(const Runtime& runtime) {
  if (!runtime.has_registry()) {
    const void* instance = *runtime.data<void*>(Symbol::kOldInstance);
    return instance != nullptr && runtime.this_thread() != nullptr ? class_name_of(instance) : "";
  }
  const std::string_view name = class_name_of(*runtime.data<void*>(Symbol::kInstance));
  return name.ends_with(".ProtoGC") ? "" : name;
}

bool become_default_collector(std::string_view name) {
  if (g_runtime.has_registry() && !(register_factory(name) && register_factory(kPreciseCollector)))
    return false;
  chosen_collector() = to_d(name);
  // That runtime creates a collector only if it knows the name.
  if (!g_runtime.has_registry()) *g_runtime.data<void*>(Symbol::kOldInstance) = create_gc_object();
  return true;
}

}  // namespace dgcx::druntime
