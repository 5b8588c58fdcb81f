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

  void grow_to(size_t chunks) {
    pages_.resize(std::max(pages_.size(), chunks * kChunkPages));
    pages_[kNoPage].owner = Pool::kScanned;
  }

  // For each page, how many the pool could take from there on. Ends with a 0.
  std::vector<size_t> free_lengths(Pool pool) const {
    std::vector<bool> has_rival(pages_.size() / kChunkPages);
    for (size_t page = 0; page < pages_.size(); ++page) {
      if (pages_[page].owner.value_or(pool) != pool) has_rival[page / kChunkPages] = true;
    }
    std::vector<size_t> lengths(pages_.size() + 1);
    for (size_t page = pages_.size(); page-- > 0;) {
      if (!pages_[page].owner && !has_rival[page / kChunkPages])
        lengths[page] = lengths[page + 1] + 1;
    }
    return lengths;
  }

  size_t chunks_needed(Pool pool, size_t count) const {
    const std::vector<size_t> lengths = free_lengths(pool);
    size_t top = pages_.size();
    while (lengths[top - 1] != 0) --top;
    return (top + count + kChunkPages - 1) / kChunkPages;
  }

  PageRange take(Pool pool, size_t count, size_t limit) {
    const std::vector<size_t> lengths = free_lengths(pool);
    for (size_t first = 0; first < std::min(limit, pages_.size()); ++first) {
      if (lengths[first] >= count) return take_at(pool, first, count);
    }
    return {};
  }

  PageRange take_at(Pool pool, size_t first, size_t count) {
    PageRange range{static_cast<PageIndex>(first), count, 0};
    for (size_t i = 0; i < count; ++i) {
      if (pages_[first + i].touched) range.dirty = i + 1;
      pages_[first + i] = {pool, true};
    }
    return range;
  }

  void mark_idle() {
    for (Page& page : pages_) page.idle = page.touched && !page.owner;
  }

  PageRange take_idle(Pool pool, size_t from, size_t alignment) {
    const std::vector<size_t> lengths = free_lengths(pool);
    const auto suits = [&](size_t first) {
      return lengths[first] != 0 && std::all_of(&pages_[first], &pages_[first] + alignment,
                                                [](const Page& page) { return page.idle; });
    };
    size_t begin = round_up(from, alignment);
    while (begin < pages_.size() && !suits(begin)) begin += alignment;
    if (begin >= pages_.size()) return {};
    size_t end = begin + alignment;
    while (end % kChunkPages != 0 && suits(end)) end += alignment;
    return take_at(pool, begin, end - begin);
  }

  void give_back(size_t first, size_t count) {
    for (size_t i = 0; i < count; ++i) pages_[first + i].owner.reset();
  }

  void note_discarded(const PageRange& range) {
    for (size_t page = range.first; page < range.end(); ++page) pages_[page].touched = false;
  }

 private:
  struct Page {
    std::optional<Pool> owner;
    bool touched = false;
    bool idle = false;
  };

  std::vector<Page> pages_;
};

}  // namespace dgcx::gcx
