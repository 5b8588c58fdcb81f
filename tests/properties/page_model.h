#pragma once

#include <optional>
#include <span>
#include <vector>

#include "gcx/heap/page_allocator.h"

namespace dgcx::gcx {

// What PageAllocator promises, worked out page by page with no bitmaps or index.
class PageModel {
 public:
  size_t page_count() const { return pages_.size(); }
  size_t touched_pages() const { return std::ranges::count(pages_, true, &Page::touched); }

  void provide(ChunkRange range) {
    pages_.resize(std::max(pages_.size(), range.end * kChunkPages));
    for (size_t page = range.first * kChunkPages; page < range.end * kChunkPages; ++page)
      pages_[page].absent = false;
    pages_[kNoPage].owner = Pool::kScanned;
  }

  size_t remove_idle_chunk(size_t from) {
    for (size_t chunk = from; chunk < pages_.size() / kChunkPages; ++chunk) {
      const std::span pages(&pages_[chunk * kChunkPages], kChunkPages);
      if (std::ranges::any_of(pages, [](const Page& page) {
            return page.owner || page.absent || page.touched != page.idle;
          })) {
        continue;
      }
      std::ranges::fill(pages, Page{.owner = {}, .absent = true});
      return chunk;
    }
    return pages_.size() / kChunkPages;
  }

  // For each page, how many the pool could take from there on. Ends with a 0.
  std::vector<size_t> free_lengths(Pool pool) const {
    std::vector<bool> has_rival(pages_.size() / kChunkPages);
    for (size_t page = 0; page < pages_.size(); ++page) {
      if (pages_[page].owner.value_or(pool) != pool) has_rival[page / kChunkPages] = true;
    }
    std::vector<size_t> lengths(pages_.size() + 1);
    for (size_t page = pages_.size(); page-- > 0;) {
      if (!pages_[page].owner && !pages_[page].absent && !has_rival[page / kChunkPages])
        lengths[page] = lengths[page + 1] + 1;
    }
    return lengths;
  }

  // In chunks, where the first fit would end if all were there.
  size_t room_end(Pool pool, size_t count) const {
    PageModel whole = *this;
    whole.provide({0, divide_up(pages_.size() + count, kChunkPages)});
    return divide_up(whole.take(pool, count, SIZE_MAX).end(), kChunkPages);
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
    bool absent = false;
  };

  std::vector<Page> pages_;
};

}  // namespace dgcx::gcx
