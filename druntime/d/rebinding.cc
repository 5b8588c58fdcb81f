#include "druntime/d/rebinding.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "druntime/d/array_types.h"
#include "druntime/d/hooks.h"
#include "druntime/d/runtime.h"
#include "thread/imports.h"
#include "thread/loaded_objects.h"

namespace dgcx::druntime {
namespace {

// False if the program has put any of its own in the runtime's place, since a hook would pass that
// by. Also unless dgcx and the runtime came with the process, and so will stay.
bool find_originals(void* global_scope, std::span<const Hook> hooks) {
  const auto holder = [](const void* code) { return thread::object_at(address_of(code)); };
  const thread::LoadedObject runtime = holder(g_runtime.symbols[Symbol::kRtInit]);
  if (*runtime.path == '\0' || dlsym(global_scope, "gc_malloc") == nullptr) return false;
  if (*holder(&g_runtime).path != '\0' && dlsym(global_scope, "dgcx_anchor") == nullptr)
    return false;
  return std::ranges::all_of(hooks, [&](const Hook& hook) {
    *hook.original = dlsym(global_scope, hook.name);
    return *hook.original == nullptr || holder(*hook.original).segment == runtime.segment;
  });
}

void rebind(const thread::Import& import, const Hook& hook) {
  const uintptr_t original = address_of(*hook.original);
  const auto is_in_caller = [&](uintptr_t code) {
    return code - import.object.begin < import.object.size();
  };
  const bool will_find_it =
      is_in_caller(*import.slot) && (!import.is_defined_there || is_in_caller(original));
  if (original == 0 || (*import.slot != original && !will_find_it)) return;
  g_array_types.trust(import.object);
  thread::with_page_writable(address_of(import.slot), [&] {
    // Release: another thread must not call it and find no original.
    __atomic_store_n(import.slot, address_of(hook.replacement), __ATOMIC_RELEASE);
    g_runtime.has_rebound_hooks = true;
  });
}

}  // namespace

void rebind_hooks() {
  const std::span hooks = hooks_for(g_runtime);
  if (hooks.empty()) return;
  expect_to_take(Rank::kLoader);
  void* global_scope = dlopen(nullptr, RTLD_LAZY);
  const bool has_originals = global_scope != nullptr && find_originals(global_scope, hooks);
  dlerror();  // The program must not see dgcx's failed lookups.
  if (!has_originals) return;
  bool is_program = true;
  thread::for_each_import([&](const thread::Import& import) {
    if (std::exchange(is_program, false)) g_array_types.trust(import.object);
    if (std::strncmp(import.name, "_d_", 3) != 0 && std::strncmp(import.name, "gc_", 3) != 0)
      return;
    for (const Hook& hook : hooks) {
      if (std::strcmp(import.name, hook.name) == 0) rebind(import, hook);
    }
  });
}

}  // namespace dgcx::druntime
