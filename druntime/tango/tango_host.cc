#include "druntime/tango/tango_host.h"

#include <unistd.h>

#include "base/message.h"
#include "base/options.h"
#include "druntime/common/standalone_host.h"
#include "druntime/common/start.h"
#include "druntime/tango/tango_abi.h"
#include "gcx/collector.h"
#include "record/recorder.h"
#include "thread/region.h"
#include "thread/world.h"

namespace dgcx::druntime::tango {
namespace {

bool g_own_threads = false;
bool g_reverses_arguments = true;

// This thread's call of rt_finalize, from which it may have been thrown.
struct FinalizerCall {
  const void* frame;
  const volatile uintptr_t* mark;  // A word in that frame, which is kFrameMark while it exists.
  bool gave_up_turn;
};
DGCX_THREAD_LOCAL FinalizerCall t_call{};
constexpr uintptr_t kFrameMark = 0x6467'6378'2d66'696e;

void abandon_finalizer_call() {
  gcx::give_up_turn();
  gcx::set_in_finalizer(false);
  t_call = {};
}

struct Scan {
  uintptr_t stack_top;
  RangeVisitor visit;
};

void on_range(void* context, uintptr_t first, uintptr_t second) {
  if (first != second) g_reverses_arguments = first > second;
  static_cast<const Scan*>(context)->visit(std::min(first, second), std::max(first, second));
}

// With a runtime that has threads of its own, most of this goes to that runtime.
class TangoHost final : public StandaloneHost {
 public:
  bool admit_mutator() override { return !g_own_threads || StandaloneHost::admit_mutator(); }

  bool admit_visitor() override { return g_own_threads && StandaloneHost::admit_visitor(); }

  void for_each_thread(FunctionRef<void(const gcx::ThreadPlace&)> visit) override {
    if (g_own_threads) StandaloneHost::for_each_thread(visit);
  }

  bool may_collect() override { return !g_own_threads || StandaloneHost::may_collect(); }
  void stop_world() override { g_own_threads ? StandaloneHost::stop_world() : thread_suspendAll(); }
  void resume_world() override {
    g_own_threads ? StandaloneHost::resume_world() : thread_resumeAll();
  }

  bool scans(const thread::Member& thread) override {
    return &thread == thread::current() || StandaloneHost::scans(thread);
  }

  void hold_roots(FunctionRef<void()> work) override {
    g_own_threads || rt_scanStaticData == nullptr ? StandaloneHost::hold_roots(work) : work();
  }

  void scan_roots(uintptr_t stack_top, RangeVisitor visit) override {
    if (g_own_threads) return StandaloneHost::scan_roots(stack_top, visit);
    const Scan scan{stack_top, visit};
    thread_scanAll(make_delegate(&scan, on_range), pointer_to(stack_top));
  }

  void scan_static_roots(RangeVisitor visit) override {
    if (rt_scanStaticData == nullptr) return StandaloneHost::scan_static_roots(visit);
    const Scan scan{0, visit};
    rt_scanStaticData(make_delegate(&scan, on_range));
  }

  void finalize(const Block& block) override {
    if (rt_finalize == nullptr || *reinterpret_cast<void**>(block.base) == nullptr) return;
    const volatile uintptr_t mark = kFrameMark;
    t_call = {__builtin_frame_address(0), &mark, false};
    rt_finalize(block.base, false);
    if (t_call.gave_up_turn) fatal("the runtime's onFinalizeError returned, but it must throw");
    t_call = {};
  }

  // An object's monitor.
  ExtraReference extra_reference() override {
    return [](const Block& block) { return reinterpret_cast<const void* const*>(block.base)[1]; };
  }

  bool exceptions_run_cleanups() override { return false; }

  void on_mutator_exit() override { abandon_finalizer_call(); }

  const char* description() override { return "through Tango's ABI"; }
  const char* stopper() override { return g_own_threads ? "dgcx" : "the runtime"; }
};

constinit TangoHost g_tango_host;

[[gnu::destructor(102)]] void on_exit() { record::g_recorder.finish(gcx::host()); }

}  // namespace

void start() {
  if (gcx::host() != nullptr) return;
  warn_if_stock_is_asked_for();
  if (!start_collector(g_tango_host)) _exit(kRefusalStatus);
}

void use_own_threads() {
  if (g_own_threads) return;
  if (thread_joinAll != nullptr) {
    fatal(
        "dgcx's thread functions would hide this runtime's threads. Link with `dgcx flags --abi "
        "tango dmd`.");
  }
  g_own_threads = true;
  if (!start_standalone(g_tango_host)) _exit(kRefusalStatus);
}

bool host_reverses_arguments() { return g_reverses_arguments; }

[[gnu::noinline]] DGCX_READS_ANY_MEMORY void recover_from_finalizer_throw() {
  if (!gcx::is_in_finalizer() || t_call.mark == nullptr) return;
  // The frame is gone if this call is not below it, or if later frames have overwritten it.
  if (address_of(__builtin_frame_address(0)) <
          address_of(const_cast<const uintptr_t*>(t_call.mark)) &&
      *t_call.mark == kFrameMark) {
    return;
  }
  abandon_finalizer_call();
}

// rt_finalize calls this when a destructor has thrown. The thread may never come back to the
// collector, so it lets the others run finalizers now.
DGCX_EXPORT void __wrap_onFinalizeError(void* class_info, void* exception) {
  // An exception from a `delete` inside the destructor may still be caught there.
  const void* finalize_frame = *static_cast<void**>(__builtin_frame_address(0));
  if (t_call.frame != nullptr && !t_call.gave_up_turn &&
      *static_cast<const void* const*>(finalize_frame) == t_call.frame) {
    gcx::give_up_turn();
    t_call.gave_up_turn = true;
    // The runtime allocates its exception, which must not start a finalizer that throws another.
    gcx::set_in_finalizer(true);
  }
  __real_onFinalizeError(class_info, exception);
}

}  // namespace dgcx::druntime::tango
