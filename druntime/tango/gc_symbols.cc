// The 31 collector functions of Tango and tangort. They are all in one object, because tangort
// would silently supply any that was left out.
//
// D1 exceptions follow frame pointers, so everything that one can pass through keeps them.

#include "druntime/common/anchor.h"
#include "druntime/common/realloc.h"
#include "druntime/tango/tango_abi.h"
#include "druntime/tango/tango_host.h"
#include "gcx/collector.h"
#include "gcx/fast_path.h"
#include "record/recorder.h"

using namespace dgcx;
using namespace dgcx::druntime;
using namespace dgcx::druntime::tango;

DGCX_DEFINE_ANCHOR(dgcx_tango_anchor);

namespace dgcx::druntime::tango {
namespace {

int g_cleanup_level = 1;
constinit std::atomic<size_t> g_allocated_at_reset{0};

// Guarded by the turn.
struct Monitor {
  Delegate begin;
  Delegate end;
  size_t span_bytes_before;
  bool is_observing;
} g_monitor;

void* out_of_memory() {
  if (onOutOfMemoryError != nullptr) onOutOfMemoryError();
  return nullptr;
}

[[gnu::noinline]] void* allocate_slowly(size_t size, uint32_t attrs, gcx::Contents contents) {
  if (size == 0) return nullptr;
  start();
  recover_from_finalizer_throw();
  void* base = gcx::allocate({size, attrs & kStoredAttrs, contents}).base;
  return base != nullptr ? base : out_of_memory();
}

void* allocate_or_throw(size_t size, uint32_t attrs, gcx::Contents contents) {
  return gcx::on_clean_stack<allocate_slowly>(size, attrs, contents);
}

int saturated(size_t bytes) { return static_cast<int>(std::min<size_t>(bytes, INT32_MAX)); }

void call_monitor(const gcx::CollectionEvent& event, const gcx::Observer& /*observer*/) {
  if (event.phase == gcx::CollectionEvent::Phase::kBegin) {
    if (g_monitor.begin.function != nullptr)
      reinterpret_cast<void (*)(void*)>(g_monitor.begin.function)(g_monitor.begin.context);
    gcx::finish_sweep();
    g_monitor.span_bytes_before = gcx::usage().in_spans;
  } else if (g_monitor.end.function != nullptr) {
    gcx::finish_sweep();
    int freed = saturated(event.reclaimed_bytes);
    int page_bytes = saturated(g_monitor.span_bytes_before -
                               std::min(g_monitor.span_bytes_before, gcx::usage().in_spans));
    if (host_reverses_arguments()) std::swap(freed, page_bytes);
    reinterpret_cast<void (*)(void*, int, int)>(g_monitor.end.function)(g_monitor.end.context,
                                                                        freed, page_bytes);
  }
}

// The collector cannot see an object die on the stack or through its class's own deallocator, but
// the runtime reports every death by a dispose event.
bool has_dispose_events() {
  return rt_attachDisposeEvent != nullptr && rt_detachDisposeEventNoLock != nullptr;
}

// The weak pointers to such an object share one event, which is never detached. Detaching is not
// safe while another thread attaches.
bool has_own_block(void* object) { return (gcx::find_at(object).attrs & kFinalize) != 0; }

void clear_all_for(void* /*context*/, void* object) { gcx::clear_weak_references_to(object); }

// Any other object has an event for each. This keeps its monitor in place while one is detached.
constinit Lock g_dispose_lock{Rank::kDisposeEvents};

void clear_one(void* handle, void* object) {
  const Locked locked(g_dispose_lock);
  // The handle may have been destroyed and used again since the event was attached.
  auto* reference = static_cast<gcx::WeakReference*>(handle);
  if (gcx::target_of(*reference) == object) gcx::clear(*reference);
}

}  // namespace
}  // namespace dgcx::druntime::tango

DGCX_EXPORT void gc_init() {
  start();
  thread_init();
}

DGCX_EXPORT void gc_term() {
  recover_from_finalizer_throw();
  record::g_recorder.end_program();
  if (g_cleanup_level != 0)
    gcx::collect(g_cleanup_level == 1 ? gcx::Cause::kExplicit : gcx::Cause::kShutdown);
}

DGCX_EXPORT int gc_setTermCleanupLevel(int level) {
  if (level < 0 || level > 2) return level;
  g_cleanup_level = level;
  return 0;
}

DGCX_EXPORT int gc_getTermCleanupLevel() { return g_cleanup_level; }

DGCX_EXPORT void gc_enable() { gcx::enable_collections(); }
DGCX_EXPORT void gc_disable() { gcx::disable_collections(); }

DGCX_EXPORT void gc_collect() {
  recover_from_finalizer_throw();
  gcx::collect(gcx::Cause::kExplicit);
}

DGCX_EXPORT void gc_minimize() { gcx::minimize(); }
DGCX_EXPORT size_t gc_reserve(size_t size) { return gcx::reserve(size); }

DGCX_EXPORT void* gc_malloc(size_t size, uint32_t attrs, PointerMap /*map*/) {
  if (void* base = gcx::try_allocate(size, attrs & kStoredAttrs).base) [[likely]]
    return base;
  return allocate_or_throw(size, attrs, gcx::Contents::kAny);
}

DGCX_EXPORT void* gc_calloc(size_t size, uint32_t attrs, PointerMap /*map*/) {
  return allocate_or_throw(size, attrs, gcx::Contents::kZeroed);
}

DGCX_EXPORT size_t gc_extend(void* base, size_t least, size_t most) {
  return gcx::extend(base, least, most);
}

DGCX_EXPORT void gc_free(void* base) {
  recover_from_finalizer_throw();
  gcx::free(base, gcx::Reuse::kAtOnce);
}

DGCX_EXPORT void* gc_realloc(void* base, size_t size, uint32_t attrs, PointerMap /*map*/) {
  if (size == 0) {
    gc_free(base);
    return nullptr;
  }
  const Block old = gcx::find_at(base);
  if (!old) return base == nullptr ? allocate_or_throw(size, attrs, gcx::Contents::kAny) : nullptr;
  attrs = attrs != 0 ? attrs & kStoredAttrs : old.attrs;
  // If it moves, the old block is left for the collector, as D1 code expects.
  return reallocate(old, {size, attrs},
                    [&] { return allocate_or_throw(size, attrs, gcx::Contents::kAny); });
}

DGCX_EXPORT void* gc_addrOf(void* address) { return gcx::query(address).base; }
DGCX_EXPORT size_t gc_sizeOf(void* base) { return gcx::query_at(base).size; }
DGCX_EXPORT BlkInfo gc_query(void* address) { return gcx::query(address); }

DGCX_EXPORT uint32_t gc_getAttr(void* base) { return gcx::query_at(base).attrs; }
DGCX_EXPORT uint32_t gc_setAttr(void* base, uint32_t mask) {
  return gcx::change_attrs(base, mask & kStoredAttrs, 0);
}
DGCX_EXPORT uint32_t gc_clrAttr(void* base, uint32_t mask) {
  return gcx::change_attrs(base, 0, mask);
}

DGCX_EXPORT void gc_addRoot(void* root) {
  if (!gcx::add_root(root, gcx::Repeats::kCount)) out_of_memory();
}

DGCX_EXPORT void gc_removeRoot(void* root) { gcx::remove_root(root); }

DGCX_EXPORT void gc_addRange(void* begin, size_t size) {
  if (!gcx::add_range(begin, size, gcx::Repeats::kCount)) out_of_memory();
}

DGCX_EXPORT void gc_removeRange(void* begin) { gcx::remove_range(begin); }

DGCX_EXPORT GcStats gc_stats() {
  const gcx::Usage usage = gcx::usage();
  const size_t pool = usage.used + usage.free;
  const size_t in_spans = std::clamp(usage.in_spans, usage.used, pool);
  return {pool, usage.used, (pool - in_spans) / kTangoPageSize, in_spans - usage.used,
          usage.large_blocks};
}

// tangort 1.8 and 1.9 pass no third argument. Only 1.10 has this reset, so a call to it shows that
// the argument exists.
static constinit std::atomic<bool> g_usage_has_third_argument{false};

DGCX_EXPORT void gc_resetLastAllocation() {
  g_allocated_at_reset = gcx::usage().allocated;
  g_usage_has_third_argument = true;
}

DGCX_EXPORT void gc_usage(size_t* used, size_t* free, size_t* last) {
  const gcx::Usage usage = gcx::usage();
  *used = usage.used;
  *free = usage.free;
  if (g_usage_has_third_argument && last != nullptr) *last = usage.allocated - g_allocated_at_reset;
}

DGCX_EXPORT void* gc_weakpointerCreate(void* object) {
  if (object == nullptr) return nullptr;
  gcx::WeakReference* reference = gcx::create_weak_reference(object);
  if (reference == nullptr) return out_of_memory();
  if (has_dispose_events()) {
    rt_attachDisposeEvent(object, has_own_block(object) ? make_delegate(nullptr, clear_all_for)
                                                        : make_delegate(reference, clear_one));
  }
  return reference;
}

DGCX_EXPORT void* gc_weakpointerGet(void* handle) {
  return handle == nullptr ? nullptr : gcx::target_of(*static_cast<gcx::WeakReference*>(handle));
}

DGCX_EXPORT void gc_weakpointerDestroy(void* handle) {
  if (handle == nullptr) return;
  auto* reference = static_cast<gcx::WeakReference*>(handle);
  const Locked locked(g_dispose_lock);
  void* object = gcx::target_of(*reference);
  if (object != nullptr && has_dispose_events() && !has_own_block(object))
    rt_detachDisposeEventNoLock(object, make_delegate(reference, clear_one));
  gcx::clear(*reference);
  gcx::destroy(*reference);
}

DGCX_EXPORT void gc_monitor(Delegate begin, Delegate end) {
  bool registered = false;
  gcx::in_a_turn([&] {
    g_monitor.begin = begin;
    g_monitor.end = end;
    // Tango lets the contexts be collected while they are registered. dgcx keeps them.
    registered = gcx::add_range(&g_monitor, sizeof g_monitor) &&
                 (g_monitor.is_observing || gcx::add_observer({call_monitor, nullptr, nullptr}));
    g_monitor.is_observing |= registered;
  });
  if (!registered) out_of_memory();
}
