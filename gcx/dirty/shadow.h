// For `verify=1` and `checksum=1`: a copy of each tracked page, from when it was last harvested.
#pragma once

#include <span>

#include "base/mapped_vector.h"
#include "base/range.h"

namespace dgcx::gcx {

class Shadow {
 public:
  // Without memory, it gives up for good and says so.
  void cover(Range heap);
  void copy(std::span<const Range> ranges);

  // Whether the word at this address had this value then.
  bool held(uintptr_t address, uintptr_t word) const;

  // Before and after a harvest. The second aborts if a page had changed and was not reported.
  void note_changes(std::span<const Range> ranges);
  void check_changes_are_in(std::span<const Range> written) const;

 private:
  uintptr_t& word_at(uintptr_t address) const;

  uintptr_t base_ = 0;
  MappedVector<uintptr_t> words_;
  MappedVector<uintptr_t> changes_;  // The first changed word of each page.
  bool has_given_up_ = false;
};

}  // namespace dgcx::gcx
