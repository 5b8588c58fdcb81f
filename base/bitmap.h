#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "base/compiler.h"

namespace dgcx {

// A view of bits that someone else owns. Ranges are half-open.
class Bitmap {
 public:
  static constexpr size_t kWordBits = 64;

  constexpr Bitmap() = default;
  explicit constexpr Bitmap(uint64_t* words) : words_(words) {}

  bool test(size_t bit) const { return (words_[bit / kWordBits] >> bit % kWordBits & 1) != 0; }
  // As test(), while another thread may be changing the bits.
  DGCX_READS_ANY_MEMORY bool peek(size_t bit) const {
    return (__atomic_load_n(words_ + bit / kWordBits, __ATOMIC_ACQUIRE) >> bit % kWordBits & 1) !=
           0;
  }
  void set(size_t bit) { words_[bit / kWordBits] |= uint64_t{1} << bit % kWordBits; }
  void clear(size_t bit) { words_[bit / kWordBits] &= ~(uint64_t{1} << bit % kWordBits); }

  void set_range(size_t begin, size_t end) {
    for_each_word(begin, end, [](uint64_t& word, uint64_t mask) { word |= mask; });
  }

  void clear_range(size_t begin, size_t end) {
    for_each_word(begin, end, [](uint64_t& word, uint64_t mask) { word &= ~mask; });
  }

  size_t count(size_t begin, size_t end) const {
    size_t total = 0;
    for_each_word(begin, end,
                  [&](uint64_t word, uint64_t mask) { total += std::popcount(word & mask); });
    return total;
  }

  // How many stretches of set bits start below `end`.
  size_t count_stretches(size_t end) const {
    size_t total = 0;
    uint64_t carry = 0;
    for_each_word(0, end, [&](uint64_t word, uint64_t mask) {
      total += std::popcount(word & ~(word << 1 | carry) & mask);
      carry = word >> (kWordBits - 1);
    });
    return total;
  }

  // Copies the first `bits` bits, a multiple of the word size.
  void copy_from(const Bitmap& other, size_t bits) {
    std::copy_n(other.words_, bits / kWordBits, words_);
  }

  // Likewise, becomes `mask` and (`a` or `b`).
  void assign_either(const Bitmap& a, const Bitmap& b, const Bitmap& mask, size_t bits) {
    for (size_t i = 0; i < bits / kWordBits; ++i)
      words_[i] = (a.words_[i] | b.words_[i]) & mask.words_[i];
  }

  // The first such bit in the range, or `end`.
  size_t next_set(size_t begin, size_t end) const { return next_unlike(0, begin, end); }
  size_t next_clear(size_t begin, size_t end) const {
    return next_unlike(~uint64_t{0}, begin, end);
  }

  // Where the stretch of such bits that ends at `end` starts, looking back no further than `begin`.
  size_t start_of_set(size_t begin, size_t end) const { return start_of(~uint64_t{0}, begin, end); }
  size_t start_of_clear(size_t begin, size_t end) const { return start_of(0, begin, end); }

 private:
  template <typename Visit>
  void for_each_word(size_t begin, size_t end, Visit visit) const {
    while (begin < end) {
      const size_t shift = begin % kWordBits;
      const size_t bits = std::min(kWordBits - shift, end - begin);
      visit(words_[begin / kWordBits], ~uint64_t{0} >> (kWordBits - bits) << shift);
      begin += bits;
    }
  }

  size_t next_unlike(uint64_t pattern, size_t begin, size_t end) const {
    while (begin < end) {
      const uint64_t differing = (words_[begin / kWordBits] ^ pattern) >> begin % kWordBits;
      if (differing != 0) return std::min(begin + std::countr_zero(differing), end);
      begin += kWordBits - begin % kWordBits;
    }
    return end;
  }

  size_t start_of(uint64_t pattern, size_t begin, size_t end) const {
    while (end > begin) {
      const size_t last = end - 1;
      const uint64_t differing = (words_[last / kWordBits] ^ pattern)
                                 << (kWordBits - 1 - last % kWordBits);
      if (differing != 0) return std::max(end - std::countl_zero(differing), begin);
      end = last - last % kWordBits;
    }
    return begin;
  }

  uint64_t* words_ = nullptr;
};

}  // namespace dgcx
