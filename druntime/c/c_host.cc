#include "druntime/c/c_host.h"

#include "druntime/common/standalone_host.h"
#include "druntime/d/adoption.h"
#include "druntime/d/startup.h"
#include "gcx/collector.h"

namespace dgcx::druntime {
namespace {

class CHost final : public StandaloneHost {
 public:
  void finalize(const gcx::Block& block) override {
    if (const dgcx_finalizer finalizer = finalizer_of(block)) finalizer(block.base);
  }

  const char* description() override { return "through its C API"; }
};

constinit CHost g_c_host;
constinit std::atomic<bool> g_started{false};

[[gnu::noinline]] bool start_once() {
  start_up();
  if (has_seen_runtime() && gcx::host() == nullptr) start_adopted_collector();
  if (has_seen_runtime() && gcx::host() != &g_c_host) return g_started = gcx::host() != nullptr;
  return g_started = start_standalone(g_c_host);
}

}  // namespace

bool ensure_started() { return g_started || start_once(); }

bool ensure_standalone() { return ensure_started() && gcx::host() == &g_c_host; }

}  // namespace dgcx::druntime
