#include "druntime/phobos/session.h"

#include <unistd.h>

#include "base/message.h"
#include "base/options.h"
#include "druntime/common/standalone_host.h"
#include "druntime/common/start.h"
#include "druntime/d/ending.h"
#include "druntime/d/finalization.h"
#include "druntime/d/gc_object.h"
#include "druntime/d/gcopt.h"
#include "druntime/d/identify.h"
#include "druntime/d/methods.h"
#include "druntime/d/runtime.h"
#include "druntime/d/stopping.h"
#include "gcx/collector.h"
#include "record/recorder.h"
#include "thread/region.h"

namespace dgcx::druntime::phobos {
namespace {

using enum Symbol;

// A custom runtime may bring rt_finalizeFromGC(), in its form before 2.111.
class CustomRuntimeHost final : public StandaloneHost {
 public:
  void finalize(const Block& block) override {
    if (g_runtime.symbols[kFinalizeFromGc] != nullptr) druntime::finalize(block);
  }

  ExtraReference extra_reference() override { return druntime::extra_reference; }
  const char* description() override { return "through druntime's ABI, with no druntime"; }
};

constinit CustomRuntimeHost g_custom_host;
void* g_object = nullptr;

// This archive replaces the module that holds the runtime's collector, and needs no way in.
Identification identify_without_proxy(SymbolAddresses symbols) {
  for (const Symbol way_in : {kInstance, kOldInstance, kRegistry})
    symbols.addresses[static_cast<size_t>(way_in)] = &g_object;
  return identify(symbols);
}

void start_under_druntime(const SymbolAddresses& symbols) {
  const Identification found = identify_without_proxy(symbols);
  if (found.outcome != Identification::Outcome::kKnown) {
    message("cannot serve this D runtime, because %s%s. Link with `dgcx flags --abi phobos`.",
            found.reason, found.symbol);
    _exit(kRefusalStatus);
  }
  g_runtime = make_runtime(found.identity, symbols);
  g_runtime.leaves_gcopt_unparsed = true;
  g_object = create_gc_object();
  if (uses_own_stopper()) thread::enable_regions_if_possible();
}

[[gnu::constructor(101)]] void on_load() { start(); }
[[gnu::destructor(102)]] void on_exit() { record::g_recorder.finish(gcx::host()); }

}  // namespace

bool has_druntime() { return linked_symbols()[kGetThis] != nullptr; }

void start() {
  if (gcx::host() != nullptr) return;
  warn_if_stock_is_asked_for();
  if (has_druntime()) return start_under_druntime(linked_symbols());
  g_runtime.generation = Generation::k2098;
  g_runtime.symbols = linked_symbols();
  if (!start_standalone(g_custom_host)) _exit(kRefusalStatus);
}

void init_runtime() {
  start();
  // The oldest runtime leaves its threads for the collector to start and end.
  if (!g_runtime.has_registry()) g_runtime.function<void()>(kThreadInit)();
}

void terminate() {
  record::g_recorder.end_program();
  if (!has_druntime()) return void(gcx::collect(gcx::Cause::kShutdown));
  gcx::apply_tuning();  // Has the options parsed.
  const std::string_view cleanup = gcopt_cleanup();
  if (cleanup == "finalize") {
    gc::run_finalizers({SIZE_MAX, nullptr});
  } else if (cleanup != "none") {
    gcx::collect(g_runtime.has_collect_no_stack() ? gcx::Cause::kShutdown : gcx::Cause::kExplicit);
  }
  end_serving();
  if (!g_runtime.has_registry()) g_runtime.function<void()>(kThreadTerm)();
}

void* gc_object() { return g_object; }

}  // namespace dgcx::druntime::phobos
