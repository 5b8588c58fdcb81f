#pragma once

#include <gtest/gtest.h>

#include "base/mapping.h"
#include "gcx/heap/thread_cache.h"

namespace dgcx::gcx {

// A heap and one cache, with nothing above them.
class HeapTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(heap.open(kGiB)); }
  void TearDown() override { unmap_memory(&cache, sizeof cache); }

  void** words(size_t size, Attrs attrs = 0) {
    size_t dirty_bytes = 0;
    return reinterpret_cast<void**>(
        size <= kMaxClassSize
            ? cache.refill_and_take(heap, kClassOf[size], attrs)
            : cache.allocate_large(heap, size, kPageSize, attrs, Density::kUnknown, dirty_bytes)
                  .base);
  }

  Heap heap;
  ThreadCache& cache = *static_cast<ThreadCache*>(map_memory(sizeof(ThreadCache)));
};

}  // namespace dgcx::gcx
