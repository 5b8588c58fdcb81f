#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace dgcx {

inline constexpr size_t kKiB = size_t{1} << 10;
inline constexpr size_t kMiB = size_t{1} << 20;
inline constexpr size_t kGiB = size_t{1} << 30;
inline constexpr size_t kWordSize = sizeof(uintptr_t);
inline constexpr size_t kCacheLineSize = 64;

static_assert(kWordSize == 8, "dgcx needs a 64-bit target");

constexpr size_t divide_up(size_t value, size_t unit) { return (value + unit - 1) / unit; }
constexpr size_t round_up(size_t value, size_t unit) { return divide_up(value, unit) * unit; }
constexpr size_t round_down(size_t value, size_t unit) { return value / unit * unit; }

// A difference that stops at 0.
constexpr size_t less(size_t whole, size_t part) { return whole > part ? whole - part : 0; }

// `count` is from 1 to 64.
constexpr uint64_t low_bits(size_t count) { return UINT64_MAX >> (64 - count) % 64; }

// Calls visit(index) for each set bit, lowest first.
template <typename Visit>
void for_each_bit(uint64_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<size_t>(std::countr_zero(bits)));
}

inline uintptr_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

template <typename T = std::byte>
T* pointer_to(uintptr_t address) {
  return reinterpret_cast<T*>(address);
}

}  // namespace dgcx
