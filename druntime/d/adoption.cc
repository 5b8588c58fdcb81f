#include "druntime/d/adoption.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/message.h"
#include "base/options.h"
#include "druntime/d/druntime_host.h"
#include "druntime/d/ending.h"
#include "druntime/d/gc_object.h"
#include "druntime/d/gcopt.h"
#include "druntime/d/runtime.h"
#include "druntime/d/thread_list.h"
#include "record/recorder.h"
#include "thread/region.h"

namespace dgcx::druntime {
namespace {

// A program that has dgcx linked in may have it preloaded too. The linked copy comes second and
// takes over, under another name because the registry keeps the first of each.
constexpr std::string_view kFirstName = "dgcx";
constexpr std::string_view kSecondName = "dgcx-linked";

enum class Adoption : uint8_t { kNone, kCurrent, kReleased };

Adoption g_adoption = Adoption::kNone;
constinit std::string_view g_name = kFirstName;
bool g_required = false;
bool g_has_seen_runtime = false;

// The class of the collector that the runtime is already using, or "".
std::string_view running_collector(const Runtime& runtime) {
  if (!runtime.has_registry()) {
    const void* instance = *runtime.data<void*>(Symbol::kOldInstance);
    return instance != nullptr && runtime.this_thread() != nullptr ? class_name_of(instance) : "";
  }
  const std::string_view name = class_name_of(*runtime.data<void*>(Symbol::kInstance));
  return name.ends_with(".ProtoGC") ? "" : name;
}

// As registerGCFactory() does, which a compiler may have inlined away. The runtime frees the array.
bool register_factory() {
  struct Entry {
    String name;
    void* (*factory)();
    void* thread_hook;  // From 2.112.
  };
  const Entry entry{to_d(g_name), create_gc_object, nullptr};
  const size_t size = g_runtime.has_thread_hooks() ? sizeof entry : offsetof(Entry, thread_hook);
  Bytes& entries = *g_runtime.data<Bytes>(Symbol::kRegistry);
  expect_to_take(Rank::kMalloc);
  auto* grown = static_cast<std::byte*>(std::realloc(entries.ptr, (entries.length + 1) * size));
  if (grown == nullptr) return false;
  std::memcpy(grown + entries.length * size, &entry, size);
  entries = {entries.length + 1, grown};
  return true;
}

}  // namespace

void require_adoption(bool required) { g_required = required; }

void refuse(const char* reason, const char* detail) {
  if (!g_required)
    return message("%s keeps its own collector: %s%s", program_invocation_short_name, reason,
                   detail);
  message("cannot run %s: %s%s. Rebuild it with %s, or run it without dgcx.",
          program_invocation_short_name, reason, detail, kSupportedRuntimes);
  _exit(kRefusalStatus);
}

bool adopt(const SymbolAddresses& symbols) {
  const Identification found = identify(symbols);
  if (found.outcome == Identification::Outcome::kNoRuntime && !g_required) return false;
  g_has_seen_runtime = true;
  if (options().use_stock) return false;
  if (found.outcome != Identification::Outcome::kKnown) {
    char why[256];
    snprintf(why, sizeof why, "%s%s", found.reason, found.symbol);
    refuse("its D runtime is not one that dgcx knows, because ", why);
    return false;
  }
  // A program that was linked with libdgcx-phobos.a has its own copy, which may not have started
  // yet.
  if (dlsym(RTLD_DEFAULT, "dgcx_phobos_anchor") != nullptr) return false;
  dlerror();
  const Runtime runtime = make_runtime(found.identity, symbols);
  if (const std::string_view running = running_collector(runtime); !running.empty()) {
    if (running != kGcClassName) refuse("its D runtime started before dgcx was loaded");
    return false;
  }
  if (g_adoption == Adoption::kCurrent) {
    refuse("it has loaded a second D runtime, and dgcx serves only the first");
    return false;
  }
  if (gcx::host() != nullptr && gcx::host() != &druntime_host()) {
    refuse("it was using dgcx's C API before it loaded a D runtime");
    return false;
  }

  g_runtime = runtime;
  g_name = from_d(chosen_collector()) == kFirstName ? kSecondName : kFirstName;
  if (g_runtime.has_registry() && !register_factory()) {
    refuse("there is no memory left");
    return false;
  }
  g_adoption = Adoption::kCurrent;
  chosen_collector() = to_d(g_name);
  adopt_options(g_runtime.data<Slice<const String>>(Symbol::kOptions));
  if (uses_own_stopper()) thread::enable_regions_if_possible();
  // The oldest runtime creates a collector only if it knows the name.
  if (!g_runtime.has_registry()) *g_runtime.data<void*>(Symbol::kOldInstance) = create_gc_object();
  return true;
}

void adopt_options(Slice<const String>* rt_options) {
  if (!override_compiled_choice(rt_options, g_name))
    refuse("its rt_options choose a collector, and could not be changed");
}

void release_runtime() {
  g_adoption = Adoption::kReleased;
  disconnect_from_runtime();
}

bool has_seen_runtime() { return g_has_seen_runtime; }

void start_adopted_collector() {
  if (g_adoption == Adoption::kCurrent && g_runtime.symbols[Symbol::kInitCollector] != nullptr)
    g_runtime.function<void()>(Symbol::kInitCollector)();
}

void report_at_exit() {
  if (g_adoption == Adoption::kNone) return record::g_recorder.finish(gcx::host());
  const std::string_view chosen =
      g_adoption == Adoption::kCurrent ? from_d(chosen_collector()) : g_name;
  if (chosen == g_name) return record::g_recorder.finish(&druntime_host());
  if (chosen != kSecondName && options().stats) {
    message("not in use: %s chose gc:%.*s", program_invocation_short_name,
            static_cast<int>(chosen.size()), chosen.data());
  }
}

}  // namespace dgcx::druntime
