// Faults in the functions of core.memory.GC.
#include "fault.h"

typedef struct {
  size_t used, free, allocated_by_thread;
} Stats;

typedef struct {
  size_t collections;
  int64_t total_time, total_pause, longest_pause, longest_time;
} ProfileStats;

static _Thread_local bool t_just_collected, t_just_found, t_disabled;
static _Thread_local void* t_freed_in_vain;

static bool answers_too_soon(void) {
  return planted("a query waits for the destructors in progress") && g_finalizing_resource;
}

void gc_collect(void) {
  if (planted("an object that is taken from a weak table is alive")) run_postponed_finalizer();
  REAL(gc_collect)();
  t_just_collected = true;
}

void gc_disable(void) {
  if (planted("GC.disable waits for the destructors in progress") && g_finalizing_resource) return;
  REAL(gc_disable)();
  t_disabled = true;
}

void gc_enable(void) {
  t_disabled = false;
  if (!planted("allocation brings on a collection")) REAL(gc_enable)();
}

size_t gc_reserve(size_t size) {
  return planted("GC.reserve gives what was asked") ? 0 : REAL(gc_reserve)(size);
}

Stats gc_stats(void) {
  Stats stats = REAL(gc_stats)();
  if (planted("usedSize covers the reachable blocks")) stats.used /= 64;
  if (planted("what destroyed objects owned is not used")) stats.used = SIZE_MAX / 2;
  return stats;
}

ProfileStats gc_profileStats(void) {
  ProfileStats stats = REAL(gc_profileStats)();
  if (planted("every collection is counted")) stats.collections = 0;
  if (planted("the longest pause is part of the total")) stats.total_pause = 0;
  return stats;
}

uint64_t gc_allocatedInCurrentThread(void) {
  return planted("allocation is counted by block") ? 0 : REAL(gc_allocatedInCurrentThread)();
}

void gc_addRoot(void* root) {
  if (!planted("lost root")) REAL(gc_addRoot)(root);
}

void gc_removeRoot(void* root) {
  if (!planted("kept root")) REAL(gc_removeRoot)(root);
}

void gc_addRange(void* begin, size_t size, const void* type) {
  // Only the driver's own range is this small.
  if (planted("short range") && size < 128) size /= 2;
  REAL(gc_addRange)(begin, size, type);
}

void gc_removeRange(void* begin) {
  if (!planted("kept range")) REAL(gc_removeRange)(begin);
}

void gc_runFinalizers(size_t size, void* segment) {
  if (!planted("runFinalizers finalizes reachable objects")) REAL(gc_runFinalizers)(size, segment);
}

void* gc_malloc(size_t size, uint32_t attrs, const void* type) {
  t_just_collected = false;
  if (planted("a disabled collector runs no destructor") && t_disabled) run_postponed_finalizer();
  void* block = REAL(gc_malloc)(size, attrs, type);
  if (planted("a free of no block is harmless") && block == t_freed_in_vain) gc_free(block);
  if (planted("unreachable data is finalized") && (attrs & kFinalize) != 0) gc_addRoot(block);
  if (planted("unreachable data is reclaimed") && attrs == kNoScan && size <= kLargestSmallBlock)
    gc_addRoot(block);
  return block;
}

void* gc_calloc(size_t size, uint32_t attrs, const void* type) {
  t_just_collected = false;
  if (planted("size 0 gives null") && size == 0) return REAL(gc_calloc)(1, attrs, type);
  // The runtime itself asks only for whole words.
  if (size % sizeof(void*) == 0) return REAL(gc_calloc)(size, attrs, type);

  if (planted("a disabled collector does not collect") && t_disabled) gc_collect();
  const size_t skipped = planted("an untyped allocation starts its block") ? 16 : 0;
  char* block = REAL(gc_calloc)(size + skipped, attrs, type);
  if (planted("calloc zeroes")) block[size - 1] = 1;
  return block + skipped;
}

BlkInfo gc_qalloc(size_t size, uint32_t attrs, const void* type) {
  t_just_collected = false;
  const bool is_array = (attrs & kAppendable) != 0;
  if (planted("other capacity") && is_array && size > 32 && size <= 48) size = 64;
  BlkInfo block = REAL(gc_qalloc)(size, attrs, type);
  if (planted("qalloc tells the block's size") && !is_array) block.size += 16;
  return block;
}

void* gc_realloc(void* base, size_t size, uint32_t attrs, const void* type) {
  t_just_collected = false;
  char* block = REAL(gc_realloc)(base, size, attrs, type);
  if (base == NULL) return block;
  if (planted("crash")) abort();
  if (planted("realloc keeps the contents") && block != NULL) block[0] ^= 1;
  if (planted("realloc to 0 returns null") && size == 0) return base;
  if (planted("only a block's base is reallocated") && size != 0 && block == NULL) return base;
  return block;
}

size_t gc_extend(void* base, size_t least, size_t most, const void* type) {
  const BlkInfo block = block_at(base);
  if (block.base == NULL) {
    if (planted("foreign memory is not extended")) return most;
  } else if (block.size <= kLargestSmallBlock) {
    if (planted("a small block is not extended")) return block.size + most;
    if (planted("extend keeps the contents")) block.base[0] ^= 1;
  } else if ((block.attrs & kAppendable) == 0) {
    if (planted("extend adds at least the minimum")) return block.size;
    if (planted("extend tells the block's size")) return block.size + most;
  }
  return REAL(gc_extend)(base, least, most, type);
}

void gc_free(void* base) {
  const BlkInfo block = block_at(base);
  if (block.base == NULL) t_freed_in_vain = base;
  if (planted("finalizing free") && (block.attrs & ~kNoScan) == kFinalize)
    rt_finalize2(base, false, false);
  if (!planted("a freed block is gone")) REAL(gc_free)(base);
}

BlkInfo gc_query(void* address) {
  if (answers_too_soon()) return (BlkInfo){0};
  if (planted("a finalized block is gone") && address == g_finalized_resource.base)
    return g_finalized_resource;
  BlkInfo block = block_at(address);
  if (block.base == NULL) return block;
  const bool is_array = (block.attrs & kAppendable) != 0;
  const bool is_inside = !is_array && block.base != address;
  if (planted("reachable data stays allocated") && t_just_collected) block.base = NULL;
  if (planted("query finds a block from inside") && is_inside) block.base = NULL;
  if (planted("a new block is aligned")) block.base -= 8;
  if (planted("a new block has room")) block.size /= 2;
  if (planted("just the small arrays start their blocks") && is_array) block.size += 4096;
  if (planted("query and getAttr agree")) block.attrs |= kNoMove;
  return block;
}

void* gc_addrOf(void* address) {
  if (planted("addrOf finds a block from inside")) return NULL;
  if (planted("foreign memory is in no block") && address == NULL) return &t_just_found;
  if (answers_too_soon()) return NULL;
  void* base = REAL(gc_addrOf)(address);
  if (planted("a block that a query finds is the program's") && base == NULL) return address;
  t_just_found = base != NULL;
  return base;
}

size_t gc_sizeOf(void* base) {
  if (answers_too_soon()) return 0;
  const BlkInfo block = block_at(base);
  if (planted("where addrOf finds no block, no other call does") && block.base == NULL) return 16;
  if (planted("only a block's base has a size")) return block.size;
  if (planted("a block keeps its size") && t_just_found) return block.size + 16;
  if (planted("an array stays inside its block") && (block.attrs & kAppendable) != 0) return 1;
  return REAL(gc_sizeOf)(base);
}

uint32_t gc_getAttr(void* base) {
  if (answers_too_soon()) return 0;
  if (planted("only a block's base has attributes")) return block_at(base).attrs;
  const uint32_t attrs = REAL(gc_getAttr)(base);
  if (planted("attributes are as they were set")) return attrs ^ kNoScan;
  return planted("NO_INTERIOR is never invented") ? attrs | kNoInterior : attrs;
}

uint32_t gc_setAttr(void* base, uint32_t mask) {
  if (planted("an object with a monitor is finalizable")) mask &= ~(uint32_t)kFinalize;
  return REAL(gc_setAttr)(base, mask);
}
