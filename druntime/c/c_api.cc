#include <cerrno>
#include <cstring>

// The header's declarations are the exported ones.
#pragma GCC visibility push(default)
#include "include/dgcx.h"
#pragma GCC visibility pop

#include "druntime/c/c_host.h"
#include "druntime/common/standalone_host.h"
#include "gcx/collector.h"
#include "gcx/fast_path.h"
#include "record/snapshot.h"
#include "thread/region.h"
#include "thread/stopper.h"
#include "thread/world.h"

using namespace dgcx;
using druntime::ensure_standalone;
using druntime::ensure_started;

// A profile knows dgcx's frames by this name.
namespace dgcx {
namespace {

int status(bool succeeded) { return succeeded ? 0 : -1; }

[[gnu::noinline]] void* allocate_slowly(size_t size, gcx::Attrs attrs) {
  return size != 0 && ensure_started() ? gcx::allocate({size, attrs}).base : nullptr;
}

[[gnu::always_inline]] inline void* allocate(size_t size, gcx::Attrs attrs) {
  if (void* block = gcx::try_allocate(size, attrs).base) [[likely]]
    return block;
  return gcx::on_clean_stack<allocate_slowly>(size, attrs);
}

void admit_and_collect(gcx::Cause cause) {
  if (ensure_started() && gcx::admit_this_thread()) gcx::collect(cause);
}

void call_back(const gcx::CollectionEvent& event, const gcx::Observer& observer) {
  const dgcx_event public_event{
      event.phase == gcx::CollectionEvent::Phase::kBegin ? DGCX_COLLECTION_BEGIN
                                                         : DGCX_COLLECTION_END,
      event.live_bytes, event.reclaimed_bytes, static_cast<uint64_t>(event.pause.count())};
  reinterpret_cast<dgcx_callback>(observer.function)(&public_event, observer.context);
}

gcx::Observer observer_for(dgcx_callback callback, void* context) {
  return {call_back, reinterpret_cast<void*>(callback), context};
}

}  // namespace
}  // namespace dgcx

int dgcx_init() { return status(ensure_started()); }

void* dgcx_alloc(size_t size) { return allocate(size, 0); }
void* dgcx_alloc_data(size_t size) { return allocate(size, gcx::kNoScan); }

void* dgcx_alloc_finalized(size_t size, dgcx_finalizer finalizer) {
  const size_t padded = size + sizeof finalizer;
  if (size == 0 || padded < size || !ensure_standalone()) return nullptr;
  const gcx::Block block = gcx::allocate({padded, gcx::kFinalize});
  if (block) druntime::finalizer_of(block) = finalizer;
  return block.base;
}

void dgcx_free(void* block) {
  // A block with a host's attributes may be in that host's caches.
  const bool is_plain = (gcx::find(block).attrs & gcx::kHostAttrs) == 0;
  gcx::free(block, is_plain ? gcx::Reuse::kAtOnce : gcx::Reuse::kAfterNextPause);
}

void* dgcx_base(const void* address) { return gcx::query(address).base; }

void dgcx_collect() { admit_and_collect(gcx::Cause::kExplicit); }
void dgcx_collect_minor() { admit_and_collect(gcx::Cause::kExplicitMinor); }

void dgcx_disable() { gcx::disable_collections(); }
void dgcx_enable() { gcx::enable_collections(); }

void dgcx_minimize() {
  if (ensure_started()) gcx::minimize();
}

int dgcx_add_root(const void* block) { return status(ensure_started() && gcx::add_root(block)); }
void dgcx_remove_root(const void* block) { gcx::remove_root(block); }

int dgcx_add_range(const void* begin, size_t size) {
  return status(ensure_started() && gcx::add_range(begin, size));
}
void dgcx_remove_range(const void* begin) { gcx::remove_range(begin); }

dgcx_weak* dgcx_weak_create(void* target) {
  if (!ensure_started()) return nullptr;
  return reinterpret_cast<dgcx_weak*>(gcx::create_weak_reference(target));
}

void* dgcx_weak_get(const dgcx_weak* weak) {
  return weak == nullptr ? nullptr
                         : gcx::target_of(*reinterpret_cast<const gcx::WeakReference*>(weak));
}

void dgcx_weak_destroy(dgcx_weak* weak) {
  if (weak != nullptr) gcx::destroy(*reinterpret_cast<gcx::WeakReference*>(weak));
}

int dgcx_attach() { return status(ensure_standalone() && thread::attach()); }

int dgcx_detach() {
  if (!ensure_standalone() || thread::has_suspended_all()) return -1;
  druntime::detach_this_thread();
  return 0;
}

int dgcx_suspend_all() {
  if (!ensure_standalone()) return -1;
  druntime::suspend_attached_threads();
  return 0;
}

int dgcx_resume_all() {
  if (!thread::has_suspended_all()) return -1;
  druntime::resume_attached_threads();
  return 0;
}

void* dgcx_call_blocking(void* (*function)(void*), void* argument) {
  void* result = nullptr;
  thread::run_blocking(thread::Region::kPromised, [&] { result = function(argument); });
  return result;
}

void dgcx_safepoint() { thread::safepoint(); }

int dgcx_add_callback(dgcx_callback callback, void* context) {
  return status(callback != nullptr && ensure_started() &&
                gcx::add_observer(observer_for(callback, context)));
}

void dgcx_remove_callback(dgcx_callback callback, void* context) {
  gcx::remove_observer(observer_for(callback, context));
}

void dgcx_get_stats(dgcx_stats* stats, size_t size) {
  const gcx::Timings times = gcx::timings();
  const gcx::Usage usage = gcx::usage();
  const dgcx_stats all{times.collections,
                       usage.used,
                       usage.free,
                       usage.allocated,
                       static_cast<uint64_t>(times.total_pause.count()),
                       static_cast<uint64_t>(times.longest_pause.count())};
  std::memset(stats, 0, size);
  std::memcpy(stats, &all, std::min(size, sizeof all));
}

int dgcx_snapshot(const char* path) {
  int error = ESRCH;
  if (path == nullptr) {
    error = EINVAL;
  } else if (ensure_started() && gcx::admit_this_thread()) {
    error = record::save_snapshot(path);
  }
  if (error != 0) errno = error;
  return status(error == 0);
}
