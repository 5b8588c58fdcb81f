// Makes dgcx misbehave in the way that $FAULT names, to show that the driver notices.
//
// These files make a library that is preloaded ahead of druntime 2.100, and comes between the
// runtime's functions and their callers. Most faults are named after the rule that they must break.
// A run on stock is left alone.
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

enum {
  kFinalize = 1,
  kNoScan = 2,
  kNoMove = 4,
  kAppendable = 8,
  kNoInterior = 16,
  kStructFinal = 32,
  kLargestSmallBlock = 2048,
};

typedef struct {
  char* base;
  size_t size;
  uint32_t attrs;
} BlkInfo;

BlkInfo gc_query(void* address);
void gc_free(void* base);
void rt_finalize2(void* object, bool deterministic, bool reset);

// Of the objects in the driver's weak table: the latest to be finalized, and whether one is being.
extern BlkInfo g_finalized_resource;
extern _Atomic bool g_finalizing_resource;

void run_postponed_finalizer(void);

static inline bool planted(const char* fault) {
  const char* chosen = getenv("FAULT");
  const char* preloaded = getenv("LD_PRELOAD");
  return chosen != NULL && strcmp(chosen, fault) == 0 && preloaded != NULL &&
         strstr(preloaded, "libdgcx") != NULL;
}

static inline BlkInfo block_at(void* address) { return REAL(gc_query)(address); }
