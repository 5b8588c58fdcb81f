// memcpy() and memset() for what is usually a few bytes. A call into libc takes longer than that.
#pragma once

#include <cstddef>
#include <cstring>

#include "base/compiler.h"

namespace dgcx {

// Covers `size` bytes with pieces that may overlap, by calling piece(offset, length) with a
// constant length. False, with nothing done, if they are too many.
template <typename Piece>
[[gnu::always_inline]] inline bool cover_few_bytes(size_t size, Piece piece) {
  const auto both_ends = [&](size_t length) __attribute__((always_inline)) {
    piece(0, length);
    piece(size - length, length);
  };
  if (size < 8) {
    if (size >= 4) {
      both_ends(4);
    } else if (size != 0) {
      both_ends(1);
      piece(size / 2, 1);
    }
  } else if (size <= 16) {
    both_ends(8);
  } else if (size <= 32) {
    both_ends(16);
  } else if (size <= 64) {
    both_ends(32);
  }
  return size <= 64;
}

// Either may be null if there is nothing to copy.
[[gnu::always_inline]] inline void copy_bytes(std::byte* to, const void* from, size_t size) {
  if (!cover_few_bytes(
          size, [=](size_t at, size_t length) __attribute__((always_inline)) {
            std::memcpy(to + at, static_cast<const std::byte*>(from) + at, length);
          })) [[unlikely]]
    std::memcpy(to, from, unbounded(size));
}

[[gnu::always_inline]] inline void zero_bytes(std::byte* to, size_t size) {
  if (!cover_few_bytes(
          size, [=](size_t at, size_t length) __attribute__((always_inline)) {
            std::memset(to + at, 0, length);
          })) [[unlikely]]
    std::memset(to, 0, unbounded(size));
}

}  // namespace dgcx
