#include "gcx/heap/layouts.h"

#include <new>

namespace dgcx::gcx {
namespace {

size_t count_pointers(const PointerMap& map) {
  size_t count = 0;
  for (size_t word = 0; word < map.words; ++word) count += map.holds_pointer(word) ? 1 : 0;
  return count;
}

bool agree(const Layout& layout, const PointerMap& map) {
  return layout.words == map.words && layout.repeats == map.repeats &&
         layout.count == count_pointers(map) &&
         std::ranges::all_of(layout.places(), [&](size_t word) { return map.holds_pointer(word); });
}

}  // namespace

bool Layouts::open() {
  if (store_ == nullptr) store_ = static_cast<Store*>(map_memory(sizeof(Store)));
  return is_open();
}

Tag Layouts::define(Tag tag, const PointerMap& map) const {
  if (tag == kNoTag) return tag;
  uint32_t entry = store_->entries[tag].load(std::memory_order_acquire);
  if (entry == kUndefined && store_->entries[tag].compare_exchange_strong(entry, add(map)))
    return tag;
  return entry == kWhole || agree(*at(entry), map) ? tag : kNoTag;
}

uint32_t Layouts::add(const PointerMap& map) const {
  const size_t count = count_pointers(map);
  const size_t length = sizeof(Layout) / sizeof(uint32_t) + count;
  if (count == map.words || map.words > UINT32_MAX || length > store_->numbers.size() / 16)
    return kWhole;
  const size_t entry = kWhole + 1 + store_->used.fetch_add(length, std::memory_order_relaxed);
  if (entry + length > store_->numbers.size()) return kWhole;
  new (&store_->numbers[entry]) Layout{static_cast<uint32_t>(map.words), map.least_prefixed_size,
                                       map.prefix_words, map.repeats, static_cast<uint32_t>(count)};
  size_t next = entry + length - count;
  for (size_t word = 0; word < map.words; ++word) {
    if (map.holds_pointer(word)) store_->numbers[next++] = word;
  }
  return entry;
}

}  // namespace dgcx::gcx
