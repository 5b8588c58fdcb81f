// What the hooks need to know of an array's type, in one load. Asking the TypeInfo takes three
// virtual calls and a walk through its qualifiers.
//
// Only types that stay where they are can be remembered: those of the objects that the process
// started with. An entry is never replaced, so a type that finds its place taken is just not known.
#pragma once

#include <array>
#include <atomic>

#include "base/range.h"
#include "druntime/common/abi.h"

namespace dgcx::druntime {

// An array that is not shared, of elements that can be copied and dropped as bytes.
struct PlainArray {
  size_t element_size = 0;            // 0 if the type is not known to be such.
  uint32_t attrs = 0;                 // For its blocks.
  const TypeInfo* element = nullptr;  // Without qualifiers.

  explicit operator bool() const { return element_size != 0; }
};

class ArrayTypes {
 public:
  // Before any other call.
  void trust(dgcx::Range object);
  // An object is being unloaded, which may be one of those. Only the program's types stay known.
  void distrust_libraries();

  [[gnu::always_inline]] PlainArray find(const TypeInfo* type) const {
    const Place& place = place_of(type);
    // Acquire: pairs with add(), or the element could be missing.
    const uint64_t entry = place.entry.load(std::memory_order_acquire) ^ key_of(type);
    if (entry >> kKeyShift != 0) [[unlikely]]
      return {};
    return {entry >> kSizeShift, static_cast<uint32_t>(entry) & (kAppendable | kNoScan),
            place.element};
  }

  // For the next find().
  void learn(const TypeInfo* type) {
    if (place_of(type).entry.load(std::memory_order_relaxed) == 0) [[unlikely]]
      add(type);
  }

 private:
  // An entry is the type's address, the element's size, and the attributes.
  static constexpr int kSizeShift = 4;
  static constexpr int kKeyShift = 16;
  static_assert((kAppendable | kNoScan) >> kSizeShift == 0);

  struct Place {
    std::atomic<uint64_t> entry{0};
    const TypeInfo* element = nullptr;
  };

  static uint64_t key_of(const TypeInfo* type) { return address_of(type) << kKeyShift; }
  Place& place_of(const TypeInfo* type) const {
    return entries_[address_of(type) / 16 % entries_.size()];
  }
  [[gnu::cold]] void add(const TypeInfo* type);

  std::array<dgcx::Range, 16> trusted_{};  // The program comes first.
  std::atomic<size_t> trusted_count_{0};
  mutable std::array<Place, 2048> entries_{};
};

inline constinit ArrayTypes g_array_types;

}  // namespace dgcx::druntime
