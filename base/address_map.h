#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/mapped_vector.h"

namespace dgcx {

// A hash map from addresses to values, in mapped memory. The entries are kept dense, so walking
// them costs what the map holds now, not what it once held.
template <typename Value>
class AddressMap {
 public:
  struct Entry {
    uintptr_t key;
    Value value;
  };

  std::span<Entry> entries() const { return {entries_.begin(), entries_.size()}; }

  Value* find(uintptr_t key) const {
    if (entries_.empty()) return nullptr;
    const uint32_t held = slots_[slot_of(key)];
    return held == kEmpty ? nullptr : &entries_[held - 1].value;
  }

  // Makes room for the first hundred or so entries.
  bool open() { return (slots_ != nullptr || grow()) && entries_.reserve(1); }

  // Adds the entry unless the key is present. Returns the key's value, or null without memory.
  Value* insert(uintptr_t key, const Value& value) {
    if (Value* present = find(key)) return present;
    if (2 * entries_.size() >= slot_count_ && !grow()) return nullptr;
    if (!entries_.push_back({key, value})) return nullptr;
    slots_[slot_of(key)] = entries_.size();
    return &entries_[entries_.size() - 1].value;
  }

  // Of a key that is present.
  size_t index_of(uintptr_t key) const { return slots_[slot_of(key)] - 1; }

  void swap_entries(size_t a, size_t b) {
    std::swap(slots_[slot_of(entries_[a].key)], slots_[slot_of(entries_[b].key)]);
    std::swap(entries_[a], entries_[b]);
  }

  // The last entry takes its place.
  void erase(uintptr_t key) {
    if (find(key) == nullptr) return;
    const size_t slot = slot_of(key);
    const uint32_t held = slots_[slot];
    const Entry last = entries_[entries_.size() - 1];
    slots_[slot_of(last.key)] = held;
    entries_[held - 1] = last;
    entries_.resize(entries_.size() - 1);
    close_gap(slot);
  }

  void release() {
    entries_.release();
    if (slots_ != nullptr) unmap_memory(slots_, slot_count_ * sizeof *slots_);
    *this = {};
  }

 private:
  static constexpr uint32_t kEmpty = 0;  // Any other slot holds an entry's index plus one.
  static constexpr size_t kFirstSlotCount = 1024;

  size_t next(size_t slot) const { return (slot + 1) & (slot_count_ - 1); }

  size_t home_of(uintptr_t key) const {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const uint64_t mixed = key * kGoldenRatio;
    return (mixed ^ mixed >> 32) * kGoldenRatio >> (64 - std::countr_zero(slot_count_));
  }

  // The slot that holds the key, or the empty one where it would go.
  size_t slot_of(uintptr_t key) const {
    size_t slot = home_of(key);
    while (slots_[slot] != kEmpty && entries_[slots_[slot] - 1].key != key) slot = next(slot);
    return slot;
  }

  // Empties a slot, and moves back the later ones that probing could then no longer reach.
  void close_gap(size_t gap) {
    const size_t mask = slot_count_ - 1;
    for (size_t slot = next(gap); slots_[slot] != kEmpty; slot = next(slot)) {
      const size_t home = home_of(entries_[slots_[slot] - 1].key);
      if (((slot - home) & mask) < ((slot - gap) & mask)) continue;
      slots_[gap] = slots_[slot];
      gap = slot;
    }
    slots_[gap] = kEmpty;
  }

  bool grow() {
    const size_t count = std::max(2 * slot_count_, kFirstSlotCount);
    auto* slots = static_cast<uint32_t*>(map_memory(count * sizeof *slots_));
    if (slots == nullptr) return false;
    if (slots_ != nullptr) unmap_memory(slots_, slot_count_ * sizeof *slots_);
    slots_ = slots;
    slot_count_ = count;
    for (uint32_t i = 0; i < entries_.size(); ++i) slots_[slot_of(entries_[i].key)] = i + 1;
    return true;
  }

  MappedVector<Entry> entries_;
  uint32_t* slots_ = nullptr;
  size_t slot_count_ = 0;
};

}  // namespace dgcx
