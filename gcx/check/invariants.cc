#include "gcx/check/invariants.h"

#include "base/message.h"

namespace dgcx::gcx {
namespace {

class HeapAudit {
 public:
  HeapAudit(SpanSupply& supply, const Mutators& mutators)
      : spans_(supply.spans()),
        pages_(supply.pages()),
        finalizable_(supply.spans().finalizable()),
        mutators_(mutators) {}

  void run() {
    spans_.for_each_span(spans_.starts(), [&](PageIndex span) {
      check_gap_before(span);
      check_pages(span);
      check_states(span);
      check_links(span);
    });
    check_gap_before(spans_.page_count());
    require(pages_in_spans_ == spans_.total_pages(), kNoPage, "the count of pages is wrong");
    check_windows();
  }

 private:
  void require(bool holds, size_t page, const char* otherwise) const {
    if (holds) return;
    fatal("verify: the heap is damaged at %p: %s", static_cast<void*>(spans_.map().start_of(page)),
          otherwise);
  }

  void check_gap_before(size_t span) const {
    require(span >= last_end_, span, "a span overlaps the one before it");
    for (size_t page = last_end_; page < span; ++page)
      require(spans_.map().entry(page) == PageEntry{}, page,
              "a page in no span is in the page map");
  }

  void check_pages(PageIndex index) {
    const Span& span = spans_[index];
    const size_t count = span.bytes() / kPageSize;
    require(span.size_class != kNoClass && span.size_class <= kLargeClass && count != 0 &&
                index + count <= spans_.page_count() &&
                (span.is_large() || count == span.layout().pages),
            index, "a span has an impossible size");
    const size_t state_offset = spans_.map().entry(index).state_offset();
    for (size_t i = 0; i < count; ++i) {
      const size_t page = index + i;
      require(spans_.map().entry(page) == PageEntry(span.size_class, i, state_offset), page,
              "the page map disagrees with the span");
      require(pages_.free_pages_at(Pool::kScanned, page, 1) == 0 &&
                  pages_.free_pages_at(Pool::kPointerFree, page, 1) == 0,
              page, "a page is both free and in a span");
    }
    const bool shares_chunk =
        last_end_ != 0 && (last_end_ - 1) / kChunkPages == index / kChunkPages;
    require(!shares_chunk || span.pool == last_pool_, index, "a chunk serves both pools");
    require(pages_.scanned_chunks().test(index / kChunkPages) == (span.pool == Pool::kScanned),
            index, "a chunk's writes are not tracked as its pool needs");
    last_end_ = index + count;
    last_pool_ = span.pool;
    pages_in_spans_ += count;
  }

  void check_states(PageIndex span) const {
    const SpanLayout& layout = spans_[span].layout();
    const uint8_t* states = spans_.map().states_of(span);
    for (size_t i = 0; i < layout.state_bytes; ++i) {
      const State state = State::load(states + i);
      if (state.bits() == State::kVacant) continue;
      require(i < layout.blocks, span, "a slot past the end of a span is in use");
      require(state.is_allocated() || state.bits() == State::kQuarantined, span,
              "a free slot has attributes");
      require(!state.has(kFinalize) || finalizable_.test(span), span,
              "a finalizable block is in a span that is not searched for them");
      require(state.colour() != Colour::kYoung || spans_.nursery().spans().test(span), span,
              "a young block is outside the nursery");
    }
  }

  void check_links(PageIndex index) {
    const Span& span = spans_[index];
    if (span.use == SpanUse::kOwned) ++owned_spans_;
    if (span.use != SpanUse::kListed) return;
    const auto links_back = [&](PageIndex other, PageIndex Span::*link) {
      return other == kNoPage ||
             (other < spans_.page_count() && spans_.starts().test(other) &&
              spans_[other].use == SpanUse::kListed && spans_[other].*link == index &&
              spans_[other].size_class == span.size_class && spans_[other].pool == span.pool);
    };
    require(links_back(span.next, &Span::previous) && links_back(span.previous, &Span::next), index,
            "a bin's list is broken");
  }

  void check_windows() const {
    size_t owned = 0;
    mutators_.for_each_cache([&](const ThreadCache& cache) {
      cache.for_each_owned_span(spans_, [&](PageIndex span, SizeClass size_class) {
        require(spans_.starts().test(span) && spans_[span].use == SpanUse::kOwned &&
                    spans_[span].size_class == size_class,
                span, "a thread allocates from a span that is not its own");
        ++owned;
      });
    });
    require(owned == owned_spans_, kNoPage, "a span has two owners, or has lost its owner");
  }

  const SpanTable& spans_;
  const PageAllocator& pages_;
  const Bitmap& finalizable_;
  const Mutators& mutators_;
  size_t last_end_ = 0;
  Pool last_pool_ = Pool::kScanned;
  size_t pages_in_spans_ = 0;
  size_t owned_spans_ = 0;
};

}  // namespace

void check_invariants(SpanSupply& supply, const Mutators& mutators) {
  HeapAudit(supply, mutators).run();
}

}  // namespace dgcx::gcx
