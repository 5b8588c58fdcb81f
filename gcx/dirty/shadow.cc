#include "gcx/dirty/shadow.h"

#include "base/compiler.h"
#include "base/message.h"

namespace dgcx::gcx {

void Shadow::cover(Range heap) {
  if (has_given_up_) return;
  base_ = heap.begin;
  if (words_.reserve(heap.size() / kWordSize)) return words_.resize(heap.size() / kWordSize);
  has_given_up_ = true;
  words_.release();
  message("verify: no memory left to check the tracking of writes");
}

uintptr_t& Shadow::word_at(uintptr_t address) const {
  return words_[(address - base_) / kWordSize];
}

DGCX_READS_ANY_MEMORY void Shadow::copy(std::span<const Range> ranges) {
  if (has_given_up_) return;
  for (const Range& range : ranges) {
    uintptr_t* copy = &word_at(range.begin);
    const auto* words = pointer_to<const volatile AnyWord>(range.begin);
    for (size_t i = 0, count = range.size() / kWordSize; i < count; ++i) copy[i] = words[i];
  }
}

bool Shadow::held(uintptr_t address, uintptr_t word) const {
  return has_given_up_ || word_at(address) == word;
}

DGCX_READS_ANY_MEMORY void Shadow::note_changes(std::span<const Range> ranges) {
  changes_.clear();
  if (has_given_up_) return;
  const size_t page_size = os_page_size();
  for (const Range& range : ranges) {
    const uintptr_t* copy = &word_at(range.begin);
    const auto* words = pointer_to<const volatile AnyWord>(range.begin);
    for (size_t i = 0, count = range.size() / kWordSize; i < count; ++i) {
      const uintptr_t word = words[i];
      // A discarded page turns to zero without a write, and zero is no pointer.
      if (word == copy[i] || word == 0) continue;
      const uintptr_t address = range.begin + i * kWordSize;
      if (!changes_.push_back(address)) return;
      i += (page_size - address % page_size) / kWordSize - 1;
    }
  }
}

void Shadow::check_changes_are_in(std::span<const Range> written) const {
  auto range = written.begin();
  for (const uintptr_t address : changes_) {
    while (range != written.end() && range->end <= address) ++range;
    if (range == written.end() || address < range->begin) {
      fatal("checksum: the word at %p has changed, but its page was not reported as written",
            static_cast<void*>(pointer_to(address)));
    }
  }
}

}  // namespace dgcx::gcx
