// What only the shared library does: it catches a runtime that arrives later, by dlopen().
//
// Every D shared object calls _d_dso_registry() from its first constructor and its last destructor.
// Defining that name puts dgcx in ahead of the runtime's start, without wrapping dlopen(), whose
// search path depends on its caller. The call is passed on to wherever it would have gone.

#include <dlfcn.h>

#include "base/address_map.h"
#include "base/compiler.h"
#include "base/errno_guard.h"
#include "base/lock.h"
#include "base/message.h"
#include "druntime/d/adoption.h"
#include "druntime/d/hidden_runtime.h"
#include "druntime/d/refusal.h"
#include "druntime/d/startup.h"

namespace dgcx::druntime {
namespace {

constexpr char kRegistryName[] = "_d_dso_registry";

// The start of the runtime's CompilerDSOData. The slot lies in the object that is calling.
struct ObjectData {
  size_t version;
  void** slot;
};

// A loaded object with its dependencies, as a scope for lookups.
class Scope {
 public:
  explicit Scope(const void* address) {
    Dl_info info{};
    if (dladdr(address, &info) != 0) handle_ = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() {
    if (handle_ != nullptr) dlclose(handle_);
    dlerror();  // The program must not see dgcx's failed lookups.
  }

  void* find(const char* name) const { return handle_ == nullptr ? nullptr : dlsym(handle_, name); }

  SymbolAddresses runtime_symbols() const {
    SymbolAddresses symbols;
    for (size_t i = 0; i < kSymbolNames.size(); ++i) symbols.addresses[i] = find(kSymbolNames[i]);
    return symbols;
  }

 private:
  void* handle_ = nullptr;
};

// A runtime goes by the address of its own _d_dso_registry().
struct LoadedRuntime {
  size_t objects = 0;
  bool adopted_late = false;
};

// Guards the two maps. It is not held across calls into the loader, which has a lock of its own.
constinit Lock g_lock{Rank::kLoadedRuntimes};
constinit AddressMap<void*> g_runtime_of_slot;
constinit AddressMap<LoadedRuntime> g_runtimes;

void* find_runtime_for(void** slot) {
  // The global scope comes first. RTLD_NEXT does not see into an RTLD_LOCAL plugin.
  void* runtime = dlsym(RTLD_NEXT, kRegistryName);
  if (runtime == nullptr) runtime = Scope(slot).find(kRegistryName);
  if (runtime == nullptr) fatal("a D library was loaded without a D runtime");
  return runtime;
}

// Without memory the object goes uncounted, and the result is empty.
LoadedRuntime count_object(void** slot, void* runtime) {
  const Locked locked(g_lock);
  LoadedRuntime* loaded = g_runtimes.insert(address_of(runtime), {});
  if (loaded == nullptr || g_runtime_of_slot.insert(address_of(slot), runtime) == nullptr)
    return {};
  ++loaded->objects;
  return *loaded;
}

bool adopt_if_late(void* runtime) {
  const SymbolAddresses symbols = Scope(runtime).runtime_symbols();
  if (symbols[Symbol::kRtInit] == linked_symbols()[Symbol::kRtInit] || !adopt(symbols))
    return false;
  const Locked locked(g_lock);
  return g_runtimes.find(address_of(runtime))->adopted_late = true;
}

void* note_arrival(void** slot) {
  const ErrnoGuard errno_guard;
  start_up();
  void* runtime = find_runtime_for(slot);
  const LoadedRuntime loaded = count_object(slot, runtime);
  if (loaded.objects == 0) {
    if (!has_seen_runtime()) refuse("there is no memory left");
  } else if (loaded.objects == 1) {
    adopt_if_late(runtime);
  } else if (loaded.adopted_late) {
    adopt_options(static_cast<Slice<const String>*>(Scope(slot).find(name_of(Symbol::kOptions))));
  }
  return runtime;
}

void* runtime_of(void** slot) {
  const Locked locked(g_lock);
  void** runtime = g_runtime_of_slot.find(address_of(slot));
  return runtime == nullptr ? nullptr : *runtime;
}

void note_departure(void** slot, void* runtime) {
  const Locked locked(g_lock);
  g_runtime_of_slot.erase(address_of(slot));
  LoadedRuntime& loaded = *g_runtimes.find(address_of(runtime));
  if (--loaded.objects != 0) return;
  if (loaded.adopted_late) release_runtime();
  g_runtimes.erase(address_of(runtime));
}

void pass_on(ObjectData* data) {
  const bool is_arriving = *data->slot == nullptr;
  void* counted = runtime_of(data->slot);
  void* runtime = counted;
  if (runtime == nullptr)
    runtime = is_arriving ? note_arrival(data->slot) : find_runtime_for(data->slot);
  reinterpret_cast<void (*)(ObjectData*)>(runtime)(data);
  if (counted != nullptr && *data->slot == nullptr) note_departure(data->slot, runtime);
}

}  // namespace
}  // namespace dgcx::druntime

DGCX_EXPORT void _d_dso_registry(dgcx::druntime::ObjectData* data) {
  dgcx::druntime::pass_on(data);
}

// The start-up code of every library calls this hook of gprof's, if there is one. That is the only
// sign of a library that keeps its calls to _d_dso_registry() to itself.
DGCX_EXPORT void __gmon_start__() {
  dgcx::druntime::report_hidden_runtime_at(dgcx::address_of(__builtin_return_address(0)));
}

// AddressSanitizer refuses to run behind any preloaded library, though dgcx replaces nothing of
// its.
DGCX_EXPORT const char* __asan_default_options() { return "verify_asan_link_order=0"; }
