#pragma once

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

inline uintptr_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

template <typename T = std::byte>
T* pointer_to(uintptr_t address) {
  return reinterpret_cast<T*>(address);
}

}  // namespace dgcx
