#include "druntime/d/adoption.h"

#include <dlfcn.h>

#include <cerrno>
#include <cstdio>

#include "base/message.h"
#include "base/options.h"
#include "druntime/d/collector_choice.h"
#include "druntime/d/druntime_host.h"
#include "druntime/d/ending.h"
#include "druntime/d/gc_object.h"
#include "druntime/d/gcopt.h"
#include "druntime/d/identify.h"
#include "druntime/d/refusal.h"
#include "druntime/d/rt_options.h"
#include "druntime/d/runtime.h"
#include "druntime/d/stopping.h"
#include "record/recorder.h"
#include "thread/region.h"

namespace dgcx::druntime {
namespace {

// A program that has dgcx linked in may have it preloaded too. The linked copy comes second and
// takes over, under another name by which the first can tell.
constexpr std::string_view kFirstName = "dgcx";
constexpr std::string_view kSecondName = "dgcx-linked";

enum class Adoption : uint8_t { kNone, kCurrent, kReleased };

Adoption g_adoption = Adoption::kNone;
constinit std::string_view g_name = kFirstName;
bool g_has_seen_runtime = false;

// Why this runtime cannot be served, or null.
const char* obstacle_to_adopting(std::string_view running) {
  if (!running.empty()) return "its D runtime started before dgcx was loaded";
  if (g_adoption == Adoption::kCurrent)
    return "it has loaded a second D runtime, and dgcx serves only the first";
  if (gcx::host() != nullptr && gcx::host() != &druntime_host())
    return "it was using dgcx's C API before it loaded a D runtime";
  return nullptr;
}

}  // namespace

bool adopt(const SymbolAddresses& symbols) {
  const Identification found = identify(symbols);
  if (found.outcome == Identification::Outcome::kNoRuntime && !is_adoption_required()) return false;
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
  const std::string_view running = running_collector(runtime);
  if (running == kGcClassName) return false;
  if (const char* obstacle = obstacle_to_adopting(running)) {
    refuse(obstacle);
    return false;
  }

  g_runtime = runtime;
  g_name = from_d(chosen_collector()) == kFirstName ? kSecondName : kFirstName;
  if (!become_default_collector(g_name)) {
    refuse("there is no memory left");
    return false;
  }
  g_adoption = Adoption::kCurrent;
  adopt_options(g_runtime.data<Slice<const String>>(Symbol::kOptions));
  if (uses_own_stopper()) thread::enable_regions_if_possible();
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
  if (is_precise_choice(chosen)) return record::g_recorder.finish(gcx::host());
  if (chosen != kSecondName && options().stats) {
    message("not in use: %s chose gc:%.*s", program_invocation_short_name,
            static_cast<int>(chosen.size()), chosen.data());
  }
}

}  // namespace dgcx::druntime
