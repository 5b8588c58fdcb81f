#pragma once

#include <atomic>

#include "base/mapping.h"
#include "gcx/heap/span_table.h"
#include "record/formats.h"

namespace dgcx::gcx {

// The type that each block was allocated with, for snapshots. The table runs parallel to the
// blocks' states, and so costs two bytes for a block. No lock.
class BlockTypes {
 public:
  bool open() {
    sheets_ = static_cast<Sheet*>(map_memory(kSheets * sizeof(Sheet)));
    return is_open();
  }

  bool is_open() const { return sheets_ != nullptr; }

  // For the thread that has just allocated the block that holds the address.
  void set(const SpanTable& spans, const void* address, format::TypeId type) {
    const size_t index = spans.state_index_of(address);
    Sheet& sheet = sheets_[index / kSheetLength];
    format::TypeId* types = sheet.load(std::memory_order_relaxed);
    if (types == nullptr) types = map(sheet);
    if (types != nullptr) types[index % kSheetLength] = type;
  }

  // World stopped.
  format::TypeId get(const SpanTable& spans, const void* address) const {
    const size_t index = spans.state_index_of(address);
    const format::TypeId* types = is_open() ? sheets_[index / kSheetLength].load() : nullptr;
    return types == nullptr ? format::kUntyped : types[index % kSheetLength];
  }

 private:
  // Relaxed: the kernel has zeroed a sheet before any thread can know its address.
  using Sheet = std::atomic<format::TypeId*>;

  static constexpr size_t kSheetLength = size_t{1} << 21;
  static constexpr size_t kSheets = (size_t{kMinStateBytes} << 32) / kSheetLength;

  [[gnu::noinline]] static format::TypeId* map(Sheet& sheet) {
    constexpr size_t kBytes = kSheetLength * sizeof(format::TypeId);
    auto* fresh = static_cast<format::TypeId*>(map_memory(kBytes));
    format::TypeId* present = nullptr;
    if (fresh == nullptr || sheet.compare_exchange_strong(present, fresh)) return fresh;
    unmap_memory(fresh, kBytes);
    return present;
  }

  Sheet* sheets_ = nullptr;
};

}  // namespace dgcx::gcx
