#include "druntime/druntime_host.h"

#include "druntime/finalization.h"
#include "druntime/gc_object.h"
#include "druntime/gcopt.h"
#include "druntime/runtime.h"

namespace dgcx::druntime {
namespace {

struct ThreadScan {
  uintptr_t stack_top;
  gcx::RangeVisitor visit;
};

void on_thread_range(void* context, uintptr_t begin, uintptr_t end) {
  const auto& scan = *static_cast<const ThreadScan*>(context);
  if (g_runtime.reverses_arguments) std::swap(begin, end);
  // The runtime starts the calling thread's range inside this very call. That part is gone by the
  // time it is marked, and holds nothing of the program's.
  const uintptr_t here = address_of(__builtin_frame_address(0));
  if (here <= begin && begin <= scan.stack_top && scan.stack_top <= end) begin = scan.stack_top;
  scan.visit(begin, end);
}

// Only the answer 0 evicts a block from a thread's array cache.
int is_marked(void* context, void* block) {
  return (*static_cast<const gcx::LivenessTest*>(context))(block) ? 1 : 0;
}

class DruntimeHost final : public gcx::Host {
 public:
  gcx::Tuning tuning() override { return gcopt_tuning(); }

  // thread_scanAll() dereferences the calling thread's Thread.
  bool may_collect() override {
    return !gc_object_has_ended() && g_runtime.this_thread() != nullptr;
  }

  void stop_world() override { g_runtime.function<void()>(Symbol::kThreadSuspendAll)(); }
  void resume_world() override { g_runtime.function<void()>(Symbol::kThreadResumeAll)(); }

  bool scans(const thread::Record& thread) override { return &thread == thread::current(); }

  void scan_threads(uintptr_t stack_top, gcx::RangeVisitor visit) override {
    const ThreadScan scan{stack_top, visit};
    g_runtime.function<void(Delegate)>(Symbol::kThreadScanAll)(
        make_delegate(&scan, on_thread_range));
  }

  void forget_dead_blocks(gcx::LivenessTest is_live) override {
    if (g_runtime.collector_owns_metadata()) return;
    g_runtime.function<void(Delegate)>(Symbol::kProcessGcMarks)(make_delegate(&is_live, is_marked));
  }

  void finalize(const gcx::Block& block) override { druntime::finalize(block); }
  ExtraReference extra_reference() override { return druntime::extra_reference; }
};

constinit DruntimeHost g_host;

}  // namespace

gcx::Host& druntime_host() { return g_host; }

}  // namespace dgcx::druntime
