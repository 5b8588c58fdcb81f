#pragma once

#include <pthread.h>

#include <utility>

#include "druntime/d/runtime.h"

namespace dgcx::druntime {

// The start of core.thread's StackContext: a thread's or a fiber's stack.
struct StackContext {
  void* bottom;
  void* top;
  const void* latest_exception;  // Out of date while a thread is on this stack.
  StackContext* within;
  StackContext* next;
};

// A view of one of the runtime's Thread objects. Needs a verified layout, and the list's lock.
class RuntimeThread {
 public:
  static RuntimeThread current() { return RuntimeThread(g_runtime.this_thread()); }

  // Needs no lock. Whether this block is the Thread object of a thread that has yet to finish with
  // it. The runtime takes an ending thread off its list first, and so lets the object look dead.
  static bool is_in_use(const Block& block) {
    if ((block.attrs & (kStructFinal | kNoScan)) != 0 || g_runtime.thread_layout == nullptr ||
        block.size <= layout().instance_size) [[likely]]
      return false;
    const auto* vtable = *reinterpret_cast<const ClassInfo* const* const*>(block.base);
    const void* type = vtable == nullptr ? nullptr : *vtable;
    while (type != nullptr && type != g_runtime.symbols[Symbol::kThreadClass])
      type = static_cast<const ClassInfo*>(type)->base;
    const RuntimeThread thread(block.base);
    return type != nullptr && thread.field<int>(ThreadLayout::kKindOfBody) != 0 &&
           thread.handle() != pthread_t{} &&
           (thread.is_running() || thread.field<void* volatile>(layout().storage) != nullptr);
  }

  // visit() may unlist the thread that it is given.
  template <typename Visit>
  static void for_each(Visit visit) {
    for (void* object = *g_runtime.data<void*>(Symbol::kFirstThread); object != nullptr;) {
      const RuntimeThread listed(object);
      object = listed.field<void*>(layout().next);
      visit(listed);
    }
  }

  pthread_t handle() const { return field<pthread_t>(ThreadLayout::kHandle); }
  StackContext& context() const { return *field<StackContext*>(layout().context); }

  // The runtime's caches. Null while the thread starts or ends.
  void* storage() const { return field<void*>(layout().storage); }

  // The switch itself then keeps the tops of both stacks.
  bool is_switching_fibers() const { return field<bool>(layout().is_switching); }

  bool is_running() const {
    return handle() != pthread_t{} && field<volatile bool>(layout().instance_size);
  }

  bool is_in_critical_region() const {
    return !g_runtime.collector_owns_metadata() && field<bool>(ThreadLayout::kInCriticalRegion);
  }

  void unlist() const { g_runtime.function<void(void*)>(Symbol::kUnlistThread)(object_); }

  // For a thread that does not exist in this process, so that nothing joins or detaches it.
  void abandon() const {
    unlist();
    field<pthread_t>(ThreadLayout::kHandle) = {};
    field<bool>(layout().instance_size) = false;
  }

 private:
  explicit RuntimeThread(void* object) : object_(static_cast<std::byte*>(object)) {}

  static const ThreadLayout& layout() { return *g_runtime.thread_layout; }

  template <typename T>
  T& field(size_t offset) const {
    return *reinterpret_cast<T*>(object_ + offset);
  }

  std::byte* object_;
};

}  // namespace dgcx::druntime
