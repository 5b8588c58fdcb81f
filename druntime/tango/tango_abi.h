// Tango's types, and the functions of its runtime that a collector calls.
#pragma once

#include "druntime/common/abi.h"

namespace dgcx::druntime::tango {

inline constexpr uint32_t kStoredAttrs = kFinalize | kNoScan;

// No compiler fills it in, so it is never read. Older callers do not even pass it.
using PointerMap = Slice<size_t>;

struct GcStats {
  size_t pool_size;
  size_t used_size;
  size_t free_blocks;
  size_t free_list_size;
  size_t page_blocks;
};

// The page of GcStats.
inline constexpr size_t kTangoPageSize = 4096;

#pragma GCC visibility push(default)
extern "C" {

// The runtime's, or else thread_symbols.cc's.
void thread_init();
void thread_suspendAll();
void thread_resumeAll();
void thread_scanAll(Delegate scan, void* stack_top);

// A host may leave these out.
[[gnu::weak]] void rt_finalize(void* object, bool deterministic);
[[gnu::weak]] void rt_scanStaticData(Delegate scan);
[[gnu::weak]] void rt_attachDisposeEvent(void* object, Delegate event);
[[gnu::weak]] bool rt_detachDisposeEventNoLock(void* object, Delegate event);
[[gnu::weak]] void onOutOfMemoryError();
[[gnu::weak]] void thread_joinAll();

// The runtime's onFinalizeError, in a link that wraps it.
[[gnu::weak]] void __real_onFinalizeError(void* class_info, void* exception);
}
#pragma GCC visibility pop

}  // namespace dgcx::druntime::tango
