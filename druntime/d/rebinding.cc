#include "druntime/d/rebinding.h"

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
bool find_originals(std::span<const Hook> hooks) {
  const auto holder = [](const void* code) { return thread::object_at(address_of(code)); };
  const thread::LoadedObject runtime = holder(g_runtime.symbols[Symbol::kRtInit]);
  if (*runtime.path == '\0' || thread::global_symbol("gc_malloc") == nullptr ||
      !thread::came_with_process())
    return false;
  return std::ranges::all_of(hooks, [&](const Hook& hook) {
    *hook.original = thread::global_symbol(hook.name);
    return *hook.original == nullptr || holder(*hook.original).segment == runtime.segment;
  });
}

void rebind(const thread::Import& import, const Hook& hook) {
  if (!thread::redirect(import, *hook.original, hook.replacement)) return;
  g_array_types.trust(import.object);
  g_runtime.has_rebound_hooks = true;
}

}  // namespace

void rebind_hooks() {
  const std::span hooks = hooks_for(g_runtime);
  if (hooks.empty() || !find_originals(hooks)) return;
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
