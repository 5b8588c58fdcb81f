#pragma once

#include <algorithm>

#include "base/mapped_vector.h"
#include "base/range.h"

namespace dgcx {

// Adds a range, or lengthens the last one if it is the neighbour. False without memory.
[[nodiscard]] inline bool append(MappedVector<Range>& ranges, Range range) {
  if (range.size() == 0) return true;
  if (ranges.empty() || ranges.end()[-1].end != range.begin) return ranges.push_back(range);
  ranges.end()[-1].end = range.end;
  return true;
}

// Addresses that are waiting to be dealt with, a piece at a time and in any order.
class RangeQueue {
 public:
  bool empty() const { return bytes_ == 0; }
  size_t bytes() const { return bytes_; }

  [[nodiscard]] bool push(Range range) {
    if (!append(ranges_, range)) return false;
    bytes_ += range.size();
    return true;
  }

  // It must not be empty.
  Range take(size_t most) {
    Range& last = ranges_.end()[-1];
    const Range piece{last.end - std::min(last.size(), most), last.end};
    last.end = piece.begin;
    if (last.size() == 0) ranges_.resize(ranges_.size() - 1);
    bytes_ -= piece.size();
    return piece;
  }

  void clear() {
    ranges_.clear();
    bytes_ = 0;
  }

 private:
  MappedVector<Range> ranges_;
  size_t bytes_ = 0;
};

}  // namespace dgcx
