#pragma once

#include <atomic>

#include "base/mapping.h"
#include "gcx/fast_path.h"
#include "record/formats.h"

namespace dgcx::record {

// The type that each block was allocated with, for snapshots. It costs two bytes for a block. No
// lock.
class BlockTypes {
 public:
  bool open() {
    sheets_ = static_cast<Sheet*>(map_memory(kSheets * sizeof(Sheet)));
    return is_open();
  }

  bool is_open() const { return sheets_ != nullptr; }

  // For the thread that has just allocated the block.
  void set(const gcx::Block& block, format::TypeId type) {
    const size_t index = gcx::slot_number_of(block);
    Sheet& sheet = sheets_[index / kSheetLength];
    format::TypeId* types = sheet.load(std::memory_order_relaxed);
    if (types == nullptr) types = map(sheet);
    if (types != nullptr) types[index % kSheetLength] = type;
  }

  // World stopped.
  format::TypeId get(const gcx::Block& block) const {
    const size_t index = gcx::slot_number_of(block);
    const format::TypeId* types = is_open() ? sheets_[index / kSheetLength].load() : nullptr;
    return types == nullptr ? format::kUntyped : types[index % kSheetLength];
  }

 private:
  // Relaxed: the kernel has zeroed a sheet before any thread can know its address.
  using Sheet = std::atomic<format::TypeId*>;

  static constexpr size_t kSheetLength = size_t{1} << 21;
  static constexpr size_t kSheets = gcx::kMostSlots / kSheetLength;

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

}  // namespace dgcx::record
