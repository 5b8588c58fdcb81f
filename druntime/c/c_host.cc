#include "druntime/c/c_host.h"

#include "druntime/adoption.h"
#include "druntime/startup.h"
#include "gcx/process.h"
#include "gcx/standalone_host.h"

namespace dgcx::druntime {
namespace {

class CHost final : public gcx::StandaloneHost {
 public:
  void finalize(const gcx::Block& block) override {
    if (const dgcx_finalizer finalizer = finalizer_of(block)) finalizer(block.base);
  }

  const char* description() override { return "through its C API"; }
};

constinit CHost g_c_host;
constinit std::atomic<bool> g_started{false};

[[gnu::noinline]] bool start_once() {
  static constinit Lock lock;
  const Locked locked(lock);
  start_up();
  if (gcx::g_host == nullptr && has_seen_runtime()) {
    start_adopted_collector();
  } else if (gcx::g_host == nullptr && !gcx::start_standalone(g_c_host)) {
    return false;
  }
  return g_started = gcx::g_host != nullptr;
}

}  // namespace

bool ensure_started() { return g_started || start_once(); }

bool ensure_standalone() { return ensure_started() && gcx::g_host == &g_c_host; }

}  // namespace dgcx::druntime
