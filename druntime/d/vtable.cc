// Methods have come and gone over the years, so the slots are counted off at start-up. Each entry
// is a thunk that drops `this` and, where the compiler reverses arguments, puts them back in order.
// DMD also wants a large result at an address that comes after `this`.

#include "druntime/d/vtable.h"

#include <new>
#include <tuple>
#include <utility>

#include "druntime/d/allocators.h"
#include "druntime/d/arrays.h"
#include "druntime/d/ending.h"
#include "druntime/d/methods.h"

namespace dgcx::druntime {
namespace {

template <typename Result>
constexpr bool kIsReturnedInMemory = sizeof(Result) > 2 * kWordSize;
template <>
constexpr bool kIsReturnedInMemory<void> = false;

template <auto kMethod, typename Signature, typename Indices>
struct Thunks;

template <auto kMethod, typename Result, typename... Arguments, size_t... kIndex>
struct Thunks<kMethod, Result (*)(Arguments...), std::index_sequence<kIndex...>> {
  static constexpr size_t kLast = sizeof...(Arguments) - 1;

  static Result in_order(void* /*self*/, Arguments... arguments) { return kMethod(arguments...); }

  static Result reversed(
      void* /*self*/, std::tuple_element_t<kLast - kIndex, std::tuple<Arguments...>>... arguments) {
    return kMethod(std::get<kLast - kIndex>(std::tie(arguments...))...);
  }

  static void* reversed_with_result_second(
      void* self, void* result,
      std::tuple_element_t<kLast - kIndex, std::tuple<Arguments...>>... arguments) {
    return new (result) Result(reversed(self, arguments...));
  }

  static const void* entry_for(const Identity& runtime) {
    if constexpr (kIsReturnedInMemory<Result>) {
      if (runtime.passes_this_before_result())
        return reinterpret_cast<const void*>(reversed_with_result_second);
    }
    return runtime.reverses_arguments ? reinterpret_cast<const void*>(reversed)
                                      : reinterpret_cast<const void*>(in_order);
  }
};

template <typename Result, typename... Arguments>
std::index_sequence_for<Arguments...> indices_of(Result (*method)(Arguments...));

class VtableBuilder {
 public:
  VtableBuilder(const Identity& runtime, const void* first) : runtime_(runtime), slots_{first} {}

  template <auto... kMethods>
  void add() {
    ((slots_[count_++] = entry_for<kMethods>()), ...);
  }

  const Vtable& slots() const { return slots_; }

 private:
  template <auto kMethod>
  const void* entry_for() const {
    return Thunks<kMethod, decltype(kMethod), decltype(indices_of(kMethod))>::entry_for(runtime_);
  }

  Identity runtime_;
  Vtable slots_;
  size_t count_ = 1;
};

// A thread's cache is made when it first allocates and handed back when it exits, on every runtime.
void ignore_thread_event(void* /*thread*/) {}

}  // namespace

Vtable build_vtable(const Identity& runtime, const void* interface_info) {
  using namespace gc;
  VtableBuilder table(runtime, interface_info);
  if (!runtime.has_registry()) table.add<end_serving>();
  table.add<enable, disable, collect>();
  if (runtime.has_collect_no_stack()) table.add<collect_no_stack>();
  table.add<minimize, get_attr, set_attr, clear_attr>();
  if (runtime.may_ask_for_alignment()) {
    table.add<aligning_malloc, aligning_qalloc, calloc_with_metadata>();
  } else if (runtime.collector_owns_metadata()) {
    table.add<malloc_with_metadata, qalloc, calloc_with_metadata>();
  } else {
    table.add<gc::malloc, qalloc, gc::calloc>();
  }
  table.add<gc::realloc, extend, reserve, gc::free, address_of_block, size_of, query>();
  if (runtime.has_registry()) {
    table.add<stats, profile_stats>();
  } else {
    table.add<short_stats>();
  }
  table.add<add_root, remove_root, root_iterator, add_range, remove_range, range_iterator>();
  table.add<run_finalizers, in_finalizer>();
  if (runtime.has_registry()) table.add<allocated_in_current_thread>();
  if (runtime.collector_owns_metadata()) {
    table.add<get_array_used, expand_array_used, reserve_array_capacity, shrink_array_used>();
  }
  if (runtime.has_thread_hooks()) table.add<ignore_thread_event, ignore_thread_event>();
  return table.slots();
}

}  // namespace dgcx::druntime
