#pragma once

#include <span>

#include "base/address_map.h"
#include "base/compiler.h"

namespace dgcx::gcx {

// For `verify=1`: what a Shadow is to the heap, for pages anywhere else. Without memory, it takes
// every word to be unchanged.
class PageCopies {
 public:
  // Whole pages, as they were read.
  DGCX_READS_ANY_MEMORY void note(uintptr_t address, std::span<const uintptr_t> words) {
    for (size_t done = 0; done < words.size() && !has_given_up_; done += kWords) {
      const size_t* first = places_.insert(address + done * kWordSize, words_.size());
      has_given_up_ = first == nullptr || !words_.reserve(*first + kWords);
      if (has_given_up_) return;
      words_.resize(std::max(words_.size(), *first + kWords));
      const volatile AnyWord* page = words.data() + done;
      for (size_t i = 0; i < kWords; ++i) words_[*first + i] = page[i];
    }
  }

  bool held(uintptr_t address, uintptr_t word) const {
    const size_t* first = places_.find(round_down(address, kBytes));
    return has_given_up_ ||
           (first != nullptr && words_[*first + address % kBytes / kWordSize] == word);
  }

 private:
  static constexpr size_t kBytes = 4 * kKiB;  // The smallest page.
  static constexpr size_t kWords = kBytes / kWordSize;

  AddressMap<size_t> places_;
  MappedVector<uintptr_t> words_;
  bool has_given_up_ = false;
};

}  // namespace dgcx::gcx
