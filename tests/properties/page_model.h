#pragma once

#include <optional>
#include <vector>

#include "gcx/heap/page_allocator.h"

namespace dgcx::gcx {

// What PageAllocator promises, worked out page by page with no bitmaps or hints.
class PageModel {
 public:
  size_t page_count() const { return pages_.size(); }
  size_t touched_pages() const { return std::ranges::count(pages_, true, &Page::touched); }

  void grow_to(size_t regions) {
    pages_.resize(std::max(pages_.size(), regions * kRegionPages));
    pages_[kNoPage].owner = Pool::kScanned;
  }

  // For each page, how many the pool could take from there on. Ends with a 0.
  std::vector<size_t> free_lengths(Pool pool) const {
    std::vector<bool> has_rival(pages_.size() / kRegionPages);
    for (size_t page = 0; page < pages_.size(); ++page) {
      if (pages_[page].owner.value_or(pool) != pool) has_rival[page / kRegionPages] = true;
    }
    std::vector<size_t> lengths(pages_.size() + 1);
    for (size_t page = pages_.size(); page-- > 0;) {
      if (!pages_[page].owner && !has_rival[page / kRegionPages])
        lengths[page] = lengths[page + 1] + 1;
    }
    return lengths;
  }

  size_t regions_needed(Pool pool, size_t count) const {
    const std::vector<size_t> lengths = free_lengths(pool);
    size_t top = pages_.size();
    while (lengths[top - 1] != 0) --top;
    return (top + count + kRegionPages - 1) / kRegionPages;
  }

  PageRun take(Pool pool, size_t count, size_t limit) {
    const std::vector<size_t> lengths = free_lengths(pool);
    for (size_t first = 0; first < std::min(limit, pages_.size()); ++first) {
      if (lengths[first] >= count) return take_at(pool, first, count);
    }
    return {};
  }

  PageRun take_at(Pool pool, size_t first, size_t count) {
    PageRun run{static_cast<PageIndex>(first), count, 0};
    for (size_t i = 0; i < count; ++i) {
      if (pages_[first + i].touched) run.dirty = i + 1;
      pages_[first + i] = {pool, true};
    }
    return run;
  }

  // In each free run, from the first touched page to the last, narrowed to the alignment.
  PageRun take_touched(Pool pool, size_t from, size_t alignment) {
    const std::vector<size_t> lengths = free_lengths(pool);
    for (; from < pages_.size(); from += lengths[from] + 1) {
      size_t begin = from;
      size_t end = from + lengths[from];
      while (begin < end && !pages_[begin].touched) ++begin;
      while (begin < end && !pages_[end - 1].touched) --end;
      while (begin < end && begin % alignment != 0) ++begin;
      while (begin < end && end % alignment != 0) --end;
      if (begin < end) return take_at(pool, begin, end - begin);
    }
    return {};
  }

  void give_back(size_t first, size_t count) {
    for (size_t i = 0; i < count; ++i) pages_[first + i].owner.reset();
  }

  void note_discarded(const PageRun& run) {
    for (size_t page = run.first; page < run.end(); ++page) pages_[page].touched = false;
  }

 private:
  struct Page {
    std::optional<Pool> owner;
    bool touched = false;
  };

  std::vector<Page> pages_;
};

}  // namespace dgcx::gcx
