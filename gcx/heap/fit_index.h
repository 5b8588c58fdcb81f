// Says which chunks are worth searching for a range of free pages, so that a heap full of small
// holes is not walked for every large request.
//
// A tree holds an upper bound for each chunk, and above those their maximum. Its promise is only
// that each stretch of free pages touches some chunk whose bound is at least its length. A change
// therefore just sets one bound to infinity, with no look at its neighbours, and the next search
// that fails there writes down what it found.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/math.h"

namespace dgcx::gcx {

class FitIndex {
 public:
  static constexpr size_t kLevels = 5;
  // The nth node of each level is in the nth entry.
  using Entry = std::array<uint32_t, kLevels>;

  constexpr FitIndex() = default;
  explicit constexpr FitIndex(Entry* entries) : entries_(entries) {}

  // A stretch that touches this chunk may have become longer, or have lost its other chunks.
  void doubt(size_t chunk) {
    for (size_t level = 0; level < kLevels; ++level, chunk /= kFanOut)
      entries_[chunk][level] = UINT32_MAX;
  }

  // Calls longest_at(chunk) for the chunks that may do, in order, until it returns `length`.
  template <typename Measure>
  void search(size_t chunks, size_t length, Measure longest_at) {
    search_below<kLevels>(0, chunks, length, longest_at);
  }

 private:
  static constexpr size_t kFanOutBits = 4;
  static constexpr size_t kFanOut = size_t{1} << kFanOutBits;

  // Returns `length` at a fit, and otherwise the node's new bound.
  template <size_t kLevel, typename Measure>
  size_t search_below(size_t node, size_t chunks, size_t length, Measure& longest_at) {
    if constexpr (kLevel == 0) {
      return longest_at(node);
    } else {
      const size_t children = divide_up(chunks, size_t{1} << kFanOutBits * (kLevel - 1));
      const size_t end = std::min(children, (node + 1) * kFanOut);
      size_t longest = 0;
      for (size_t child = node * kFanOut; child < end; ++child) {
        uint32_t& bound = entries_[child][kLevel - 1];
        if (bound >= length) {
          const size_t found = search_below<kLevel - 1>(child, chunks, length, longest_at);
          if (found == length) return length;
          bound = found;
        }
        longest = std::max<size_t>(longest, bound);
      }
      return longest;
    }
  }

  Entry* entries_ = nullptr;
};

}  // namespace dgcx::gcx
