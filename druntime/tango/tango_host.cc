#include "druntime/tango/tango_host.h"

#include <unistd.h>

#include "base/message.h"
#include "base/options.h"
#include "druntime/tango/tango_abi.h"
#include "gcx/process.h"
#include "gcx/standalone_host.h"
#include "gcx/statistics.h"
#include "thread/region.h"
#include "thread/world.h"

namespace dgcx::druntime::tango {
namespace {

bool g_own_threads = false;
bool g_reverses_arguments = true;

// A word in the frame that is calling a finalizer, and what it holds while that frame exists.
const volatile uintptr_t* g_finalizer_frame = nullptr;
constexpr uintptr_t kFrameMark = 0x6467'6378'2d66'696e;

struct Scan {
  uintptr_t stack_top;
  gcx::RangeVisitor visit;
};

void on_range(void* context, uintptr_t first, uintptr_t second) {
  if (first != second) g_reverses_arguments = first > second;
  static_cast<const Scan*>(context)->visit(std::min(first, second), std::max(first, second));
}

// With a runtime that has threads of its own, most of this goes to that runtime.
class TangoHost final : public gcx::StandaloneHost {
 public:
  bool admit_mutator() override { return !g_own_threads || StandaloneHost::admit_mutator(); }

  bool may_collect() override { return !g_own_threads || StandaloneHost::may_collect(); }
  void stop_world() override { g_own_threads ? StandaloneHost::stop_world() : thread_suspendAll(); }
  void resume_world() override {
    g_own_threads ? StandaloneHost::resume_world() : thread_resumeAll();
  }

  bool scans(const thread::Record& thread) override {
    return &thread == thread::current() || StandaloneHost::scans(thread);
  }

  void scan_roots(uintptr_t stack_top, gcx::RangeVisitor visit,
                  FunctionRef<void()> settle) override {
    if (g_own_threads) return StandaloneHost::scan_roots(stack_top, visit, settle);
    const Scan scan{stack_top, visit};
    thread_scanAll(make_delegate(&scan, on_range), pointer_to(stack_top));
  }

  void scan_static_roots(gcx::RangeVisitor visit, FunctionRef<void()> settle) override {
    if (rt_scanStaticData == nullptr) return StandaloneHost::scan_static_roots(visit, settle);
    const Scan scan{0, visit};
    rt_scanStaticData(make_delegate(&scan, on_range));
  }

  void finalize(const Block& block) override {
    if (rt_finalize == nullptr || *reinterpret_cast<void**>(block.base) == nullptr) return;
    const volatile uintptr_t mark = kFrameMark;
    g_finalizer_frame = &mark;
    rt_finalize(block.base, false);
    g_finalizer_frame = nullptr;
  }

  // An object's monitor.
  ExtraReference extra_reference() override {
    return [](const Block& block) { return reinterpret_cast<const void* const*>(block.base)[1]; };
  }

  bool exceptions_run_cleanups() override { return false; }

  void on_mutator_exit() override {
    if (gcx::t_in_finalizer) gcx::g_finalizers.end_turn();
  }

  const char* description() override { return "through Tango's ABI"; }
  const char* stopper() override { return g_own_threads ? "dgcx" : "the runtime"; }
};

constinit TangoHost g_tango_host;

[[gnu::destructor(102)]] void on_exit() { gcx::print_summary_if_asked(); }

}  // namespace

void start() {
  if (gcx::g_host != nullptr) return;
  if (options().use_stock)
    message("gc=stock is ignored: this program was linked without the stock collector");
  if (gcx::start(g_tango_host)) return;
  message("cannot map memory for a heap");
  _exit(kRefusalStatus);
}

void use_own_threads() {
  if (g_own_threads) return;
  if (thread_joinAll != nullptr) {
    fatal(
        "dgcx's thread functions would hide this runtime's threads. Link with `dgcx flags --abi "
        "tango dmd`.");
  }
  g_own_threads = true;
  if (!gcx::start_standalone(g_tango_host)) _exit(kRefusalStatus);
}

bool host_reverses_arguments() { return g_reverses_arguments; }

[[gnu::noinline, gnu::no_sanitize("address")]] void recover_from_finalizer_throw() {
  if (!gcx::t_in_finalizer || g_finalizer_frame == nullptr) return;
  // The frame is gone if this call is not below it, or if later frames have overwritten it.
  if (address_of(__builtin_frame_address(0)) <
          address_of(const_cast<const uintptr_t*>(g_finalizer_frame)) &&
      *g_finalizer_frame == kFrameMark) {
    return;
  }
  g_finalizer_frame = nullptr;
  gcx::g_finalizers.end_turn();
}

}  // namespace dgcx::druntime::tango
