// Faults in the functions of core.memory.GC.
#include "fault.h"

typedef struct {
  size_t used, free, allocated_by_thread;
} Stats;

typedef struct {
  size_t collections;
  int64_t total_time, total_pause, longest_pause, longest_time;
} ProfileStats;

void rt_finalize2(void* object, bool deterministic, bool reset);

static _Thread_local bool t_just_collected, t_just_found, t_disabled;

void gc_collect(void) {
  REAL(gc_collect)();
  t_just_collected = true;
}

void gc_disable(void) {
  REAL(gc_disable)();
  t_disabled = true;
}

size_t gc_reserve(size_t size) {
  return planted("GC.reserve gives what was asked") ? 0 : REAL(gc_reserve)(size);
}

Stats gc_stats(void) {
  Stats stats = REAL(gc_stats)();
  if (planted("usedSize covers the reachable blocks")) stats.used /= 64;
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
  void* block = REAL(gc_malloc)(size, attrs, type);
  if (planted("unreachable data is finalized") && (attrs & kFinalize) != 0) gc_addRoot(block);
  if (planted("unreachable data is reclaimed") && attrs == kNoScan) gc_addRoot(block);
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
  if (planted("finalizing free") && (block.attrs & ~kNoScan) == kFinalize)
    rt_finalize2(base, false, false);
  if (!planted("a freed block is gone")) REAL(gc_free)(base);
}

BlkInfo gc_query(void* address) {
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
  void* base = REAL(gc_addrOf)(address);
  t_just_found = base != NULL;
  return base;
}

size_t gc_sizeOf(void* base) {
  const BlkInfo block = block_at(base);
  if (planted("only a block's base has a size")) return block.size;
  if (planted("a block keeps its size") && t_just_found) return block.size + 16;
  if (planted("an array stays inside its block") && (block.attrs & kAppendable) != 0) return 1;
  return REAL(gc_sizeOf)(base);
}

uint32_t gc_getAttr(void* base) {
  if (planted("only a block's base has attributes")) return block_at(base).attrs;
  const uint32_t attrs = REAL(gc_getAttr)(base);
  if (planted("attributes are as they were set")) return attrs ^ kNoScan;
  return planted("NO_INTERIOR is never invented") ? attrs | kNoInterior : attrs;
}

uint32_t gc_setAttr(void* base, uint32_t mask) {
  if (planted("an object with a monitor is finalizable")) mask &= ~(uint32_t)kFinalize;
  return REAL(gc_setAttr)(base, mask);
}
