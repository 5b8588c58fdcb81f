#include "druntime/d/thread_roots.h"

#include "druntime/d/exceptions.h"
#include "druntime/d/libraries.h"
#include "druntime/d/stopping.h"
#include "thread/whereabouts.h"

namespace dgcx::druntime {
namespace {

struct ThreadScan {
  uintptr_t stack_top;
  RangeVisitor visit;
};

void on_thread_range(void* context, uintptr_t begin, uintptr_t end) {
  const auto& scan = *static_cast<const ThreadScan*>(context);
  if (g_runtime.reverses_arguments) std::swap(begin, end);
  // The runtime starts the calling thread's range inside this very call. That part is gone by the
  // time it is marked, and holds nothing of the program's.
  const uintptr_t here = address_of(__builtin_frame_address(0));
  const bool is_own = here <= begin && begin <= scan.stack_top && scan.stack_top <= end;
  scan.visit(is_own ? scan.stack_top : begin, end);
}

void scan_through_runtime(uintptr_t stack_top, RangeVisitor visit) {
  const ThreadScan scan{stack_top, visit};
  g_runtime.function<void(Delegate)>(Symbol::kThreadScanAll)(make_delegate(&scan, on_thread_range));
}

// With its list of threads hidden, the runtime reports the stacks and nothing else.
void scan_stacks(uintptr_t stack_top, RangeVisitor visit) {
  StackContext of_visitor{};
  StackContext& own =
      g_runtime.this_thread() != nullptr ? RuntimeThread::current().context() : of_visitor;
  void*& first_thread = *g_runtime.data<void*>(Symbol::kFirstThread);
  void* const threads = std::exchange(first_thread, nullptr);
  void* const top = std::exchange(own.top, pointer_to(stack_top));
  scan_through_runtime(stack_top, visit);
  own.top = top;
  first_thread = threads;
}

}  // namespace

void scan_runtime_threads(uintptr_t stack_top, RangeVisitor visit) {
  if (!uses_own_stopper()) return scan_through_runtime(stack_top, visit);
  const thread::Whereabouts own = thread::whereabouts_from(stack_top);
  scan_stacks(own.stack_top, visit);
  visit(own.side_begin, own.side_end);
  if (!knows_thread_locals()) scan_through_runtime(stack_top, visit);
  RuntimeThread::for_each([&](RuntimeThread listed) {
    for_each_thread_local_block(listed.handle(), visit);
    scan_exceptions(latest_exception_of(listed.handle()), visit);
  });
  for (const auto* context = *g_runtime.data<const StackContext*>(Symbol::kFirstContext);
       context != nullptr; context = context->next) {
    if (context->latest_exception != nullptr) scan_exceptions(context->latest_exception, visit);
  }
  // These hold the registers even of a thread that is between two fibers.
  for_each_stopped([&](RuntimeThread /*listed*/, const thread::Whereabouts& whereabouts) {
    visit(whereabouts.side_begin, whereabouts.side_end);
  });
}

void for_each_runtime_thread(FunctionRef<void(const gcx::ThreadPlace&)> visit) {
  if (uses_own_stopper()) {
    return RuntimeThread::for_each([&](RuntimeThread listed) {
      if (listed.is_running()) visit({listed.handle(), address_of(listed.context().bottom)});
    });
  }
  // The list cannot be read, so make do with the threads that have called dgcx.
  for (thread::Member* member = thread::first_member(); member != nullptr; member = member->next)
    visit({member->handle, 0});
}

}  // namespace dgcx::druntime
