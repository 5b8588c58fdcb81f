#pragma once

#include <atomic>

#include "base/mapping.h"
#include "gcx/heap/span_table.h"
#include "gcx/record/formats.h"

namespace dgcx::gcx {

// The type that each block was allocated with, for snapshots. The table runs parallel to the
// blocks' states, and so costs two bytes for a block. No lock.
class BlockTypes {
 public:
  bool open() {
    chunks_ = static_cast<Chunk*>(map_memory(kChunks * sizeof(Chunk)));
    return is_open();
  }

  bool is_open() const { return chunks_ != nullptr; }

  // For the thread that has just allocated the block that holds the address.
  void set(const SpanTable& spans, const void* address, format::TypeId type) {
    const size_t index = spans.state_index_of(address);
    Chunk& chunk = chunks_[index / kChunkLength];
    format::TypeId* types = chunk.load(std::memory_order_relaxed);
    if (types == nullptr) types = map(chunk);
    if (types != nullptr) types[index % kChunkLength] = type;
  }

  // World stopped.
  format::TypeId get(const SpanTable& spans, const void* address) const {
    const size_t index = spans.state_index_of(address);
    const format::TypeId* types = is_open() ? chunks_[index / kChunkLength].load() : nullptr;
    return types == nullptr ? format::kUntyped : types[index % kChunkLength];
  }

 private:
  // Relaxed: the kernel has zeroed a chunk before any thread can know its address.
  using Chunk = std::atomic<format::TypeId*>;

  static constexpr size_t kChunkLength = size_t{1} << 21;
  static constexpr size_t kChunks = (size_t{kMinStateBytes} << 32) / kChunkLength;

  [[gnu::noinline]] static format::TypeId* map(Chunk& chunk) {
    constexpr size_t kBytes = kChunkLength * sizeof(format::TypeId);
    auto* fresh = static_cast<format::TypeId*>(map_memory(kBytes));
    format::TypeId* present = nullptr;
    if (fresh == nullptr || chunk.compare_exchange_strong(present, fresh)) return fresh;
    unmap_memory(fresh, kBytes);
    return present;
  }

  Chunk* chunks_ = nullptr;
};

}  // namespace dgcx::gcx
