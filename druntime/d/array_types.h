// What the hooks need to know of an array's type, in a table. Asking the TypeInfo takes three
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
  static constexpr size_t kMaxElementSize = 4 * kKiB;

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

  // The type must not be null.
  [[gnu::always_inline]] PlainArray find(const TypeInfo* type) const {
    const Entry& entry = entries_[place_of(type)];
    // Acquire: pairs with add(), or the other fields could be missing.
    if (entry.type.load(std::memory_order_acquire) != address_of(type)) [[unlikely]]
      return {};
    if (entry.element_size == 0) __builtin_unreachable();
    return {entry.element_size, entry.attrs, elements_[place_of(type)]};
  }

  // For the next find().
  void learn(const TypeInfo* type) {
    if (entries_[place_of(type)].type.load(std::memory_order_relaxed) == kVacant) [[unlikely]]
      add(type);
  }

 private:
  static constexpr size_t kPlaces = 2048;
  static constexpr uintptr_t kVacant = 0;
  static constexpr uintptr_t kTaken = 1;

  struct Entry {
    std::atomic<uintptr_t> type{kVacant};
    uint32_t element_size = 0;
    uint32_t attrs = 0;
  };

  static size_t place_of(const TypeInfo* type) { return address_of(type) / 16 % kPlaces; }
  bool is_trusted(uintptr_t type) const;
  [[gnu::cold]] void add(const TypeInfo* type);

  std::array<dgcx::Range, 16> trusted_{};  // The program comes first.
  std::atomic<size_t> trusted_count_{0};
  std::array<Entry, kPlaces> entries_{};
  std::array<const TypeInfo*, kPlaces> elements_{};
};

inline constinit ArrayTypes g_array_types;

}  // namespace dgcx::druntime
