#pragma once

#include <atomic>

#include "base/mapping.h"
#include "gcx/heap/page_map.h"

namespace dgcx::gcx {

// A tag for each block, for snapshots or precise scanning. It costs two bytes for a block. No lock.
//
// The table runs parallel to the states, in sheets that are mapped as they are needed. A span's
// tags are all in the sheet where its states begin.
class Tags {
 public:
  bool open() {
    sheets_ = static_cast<Sheet*>(map_memory(kSheets * sizeof(Sheet)));
    return is_open();
  }

  bool is_open() const { return sheets_ != nullptr; }

  // Those of a span, for the thread that allocates in it. Null without memory.
  Tag* of_span(PageEntry page) const {
    Sheet& sheet = sheets_[page.state_offset() / kSheetLength];
    Tag* tags = sheet.load(std::memory_order_relaxed);
    if (tags == nullptr) tags = map(sheet);
    return tags == nullptr ? nullptr : tags + page.state_offset() % kSheetLength;
  }

  // These take any address in a block.
  void set(const PageMap& pages, const void* address, Tag tag) const {
    const PageEntry page = pages.entry_at(address_of(address));
    if (Tag* tags = of_span(page))
      __atomic_store_n(tags + PageMap::index_at(address_of(address), page), tag, __ATOMIC_RELAXED);
  }

  [[gnu::always_inline]] Tag get(const PageMap& pages, const void* address) const {
    const Tag* place = place_of(pages, address);
    return place == nullptr ? kNoTag : __atomic_load_n(place, __ATOMIC_RELAXED);
  }

  [[gnu::always_inline]] const Tag* place_of(const PageMap& pages, const void* address) const {
    const PageEntry page = pages.entry_at(address_of(address));
    const Tag* tags = sheets_[page.state_offset() / kSheetLength].load(std::memory_order_relaxed);
    if (tags == nullptr) return nullptr;
    return tags + page.state_offset() % kSheetLength + PageMap::index_at(address_of(address), page);
  }

 private:
  // Relaxed: the kernel has zeroed a sheet before any thread can know its address.
  using Sheet = std::atomic<Tag*>;

  static constexpr size_t kSheetLength = size_t{1} << 21;
  static constexpr size_t kSheets = kMaxStates / kSheetLength;

  [[gnu::noinline]] static Tag* map(Sheet& sheet) {
    constexpr size_t kBytes = (kSheetLength + kMaxStateBytes) * sizeof(Tag);
    auto* fresh = static_cast<Tag*>(map_memory(kBytes));
    Tag* present = nullptr;
    if (fresh == nullptr || sheet.compare_exchange_strong(present, fresh)) return fresh;
    unmap_memory(fresh, kBytes);
    return present;
  }

  Sheet* sheets_ = nullptr;
};

}  // namespace dgcx::gcx
