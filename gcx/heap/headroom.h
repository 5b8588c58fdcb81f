// Keeps the untouched pages behind a few growing blocks for those blocks, until the next
// collection.
//
// In a heap that only grows, other spans would land behind a large array at once. It would then be
// copied again and again, and each copy would stay resident. Withheld pages cost only addresses.
//
// Needs the heap lock.
#pragma once

#include <array>
#include <utility>

#include "gcx/heap/page_allocator.h"

namespace dgcx::gcx {

class Headroom {
 public:
  // Withholds up to `most` pages from `first` on, in place of the oldest such claim.
  void claim(PageAllocator& pages, Pool pool, size_t first, size_t most) {
    Claim& oldest = claims_[next_++ % claims_.size()];
    release(pages, oldest);
    oldest = {first, pages.withhold_untouched(pool, first, most), pool};
  }

  // Hands over between `least` and `most` pages from `first` on, for the caller to take. If there
  // are too few, it frees them and returns 0.
  size_t use(PageAllocator& pages, Pool pool, size_t first, size_t least, size_t most) {
    for (Claim& claim : claims_) {
      if (claim.first != first || claim.pool != pool || claim.count == 0) continue;
      if (claim.count < least) release(pages, claim);
      const size_t count = std::min(claim.count, most);
      claim = {first + count, claim.count - count, claim.pool};
      return count;
    }
    return 0;
  }

  void release_all(PageAllocator& pages) {
    for (Claim& claim : claims_) release(pages, claim);
  }

 private:
  struct Claim {
    size_t first = 0;
    size_t count = 0;
    Pool pool = Pool::kScanned;
  };

  static void release(PageAllocator& pages, Claim& claim) {
    if (claim.count != 0) pages.give_back(claim.pool, claim.first, std::exchange(claim.count, 0));
  }

  std::array<Claim, 8> claims_{};
  size_t next_ = 0;
};

}  // namespace dgcx::gcx
