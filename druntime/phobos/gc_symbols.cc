// druntime's gc_* functions under their own names. They are all in one object, because a link that
// took some from here and some from the runtime would mix two heaps.

#include "base/message.h"
#include "druntime/common/anchor.h"
#include "druntime/d/allocators.h"
#include "druntime/d/arrays.h"
#include "druntime/d/methods.h"
#include "druntime/phobos/session.h"

using namespace dgcx::druntime;

DGCX_DEFINE_ANCHOR(dgcx_phobos_anchor);

namespace {

bool owns_metadata() { return g_runtime.collector_owns_metadata(); }

}  // namespace

DGCX_EXPORT void gc_init() { phobos::init_runtime(); }
DGCX_EXPORT void gc_init_nothrow() { phobos::start(); }
DGCX_EXPORT void gc_term() { phobos::terminate(); }

DGCX_EXPORT void gc_enable() { gc::enable(); }
DGCX_EXPORT void gc_disable() { gc::disable(); }
DGCX_EXPORT void gc_collect() { gc::collect(); }
DGCX_EXPORT void gc_minimize() { gc::minimize(); }
DGCX_EXPORT size_t gc_reserve(size_t size) { return gc::reserve(size); }

DGCX_EXPORT uint32_t gc_getAttr(void* base) { return gc::get_attr(base); }
DGCX_EXPORT uint32_t gc_setAttr(void* base, uint32_t mask) { return gc::set_attr(base, mask); }
DGCX_EXPORT uint32_t gc_clrAttr(void* base, uint32_t mask) { return gc::clear_attr(base, mask); }

DGCX_EXPORT void* gc_malloc(size_t size, uint32_t bits, const TypeInfo* type) {
  return owns_metadata() ? gc::aligning_malloc(size, bits, type) : gc::malloc(size, bits, type);
}

DGCX_EXPORT void* gc_calloc(size_t size, uint32_t bits, const TypeInfo* type) {
  return owns_metadata() ? gc::calloc_with_metadata(size, bits, type)
                         : gc::calloc(size, bits, type);
}

DGCX_EXPORT BlkInfo gc_qalloc(size_t size, uint32_t bits, const TypeInfo* type) {
  return gc::aligning_qalloc(size, bits, type);
}

DGCX_EXPORT void* gc_realloc(void* base, size_t size, uint32_t bits, const TypeInfo* type) {
  return gc::realloc(base, size, bits, type);
}
DGCX_EXPORT size_t gc_extend(void* base, size_t least, size_t most, const TypeInfo* type) {
  return gc::extend(base, least, most, type);
}
DGCX_EXPORT void gc_free(void* base) { gc::free(base); }

DGCX_EXPORT void* gc_addrOf(void* address) { return gc::address_of_block(address); }
DGCX_EXPORT size_t gc_sizeOf(void* base) { return gc::size_of(base); }
DGCX_EXPORT BlkInfo gc_query(void* address) { return gc::query(address); }

// The oldest runtime expects this result in registers, and the others through a hidden pointer. So
// this only jumps to the right function, leaving whatever carries that pointer as it came.
DGCX_EXPORT __attribute__((no_sanitize("address", "thread", "undefined"))) void gc_stats(
    void* hidden) {
  void* function = g_runtime.generation == Generation::k2076
                       ? reinterpret_cast<void*>(gc::short_stats)
                       : reinterpret_cast<void*>(gc::stats);
  reinterpret_cast<void (*)(void*)>(function)(hidden);
}

DGCX_EXPORT ProfileStats gc_profileStats() { return gc::profile_stats(); }
DGCX_EXPORT uint64_t gc_allocatedInCurrentThread() { return gc::allocated_in_current_thread(); }

DGCX_EXPORT void gc_addRoot(void* root) { gc::add_root(root); }
DGCX_EXPORT void gc_removeRoot(void* root) { gc::remove_root(root); }
DGCX_EXPORT void gc_addRange(void* begin, size_t size, const TypeInfo* type) {
  gc::add_range(begin, size, type);
}
DGCX_EXPORT void gc_removeRange(void* begin) { gc::remove_range(begin); }

DGCX_EXPORT void gc_runFinalizers(Bytes segment) { gc::run_finalizers(segment); }
DGCX_EXPORT bool gc_inFinalizer() { return gc::in_finalizer(); }

DGCX_EXPORT Bytes gc_getArrayUsed(void* address, bool atomic) {
  return gc::get_array_used(address, atomic);
}
DGCX_EXPORT bool gc_expandArrayUsed(Bytes slice, size_t used, bool atomic) {
  return gc::expand_array_used(slice, used, atomic);
}
DGCX_EXPORT size_t gc_reserveArrayCapacity(Bytes slice, size_t request, bool atomic) {
  return gc::reserve_array_capacity(slice, request, atomic);
}
DGCX_EXPORT bool gc_shrinkArrayUsed(Bytes slice, size_t used, bool atomic) {
  return gc::shrink_array_used(slice, used, atomic);
}

// Proxies let a Windows DLL borrow its program's collector. This one cannot be replaced.
DGCX_EXPORT void* gc_getProxy() { return phobos::gc_object(); }

DGCX_EXPORT void gc_setProxy(void* proxy) {
  if (proxy != phobos::gc_object())
    dgcx::fatal("gc_setProxy cannot replace a collector that is linked in by name");
}

DGCX_EXPORT void gc_clrProxy() {}
