#include "gcx/check/verifier.h"

#include "base/compiler.h"
#include "base/message.h"

namespace dgcx::gcx {
namespace {

[[gnu::noinline]] DGCX_READS_ANY_MEMORY uintptr_t read_word(const void* address) {
  return *static_cast<const volatile AnyWord*>(address);
}

void report_root(const Root& root, size_t index) {
  constexpr std::array kNames{"the registered roots",
                              "a registered range",
                              "static data",
                              "a thread's stack, registers or TLS",
                              "the blocks being finalized",
                              "an attaching thread's blocks"};
  static_assert(kNames.size() == static_cast<size_t>(Root::Kind::kAttaching) + 1);
  const char* name = kNames[static_cast<size_t>(root.kind)];
  if (root.is_copy || root.kind == Root::Kind::kRegistered)
    return message("verify: it is one of %s", name);
  message("verify: the reference is the word at %p, in %s",
          static_cast<const void*>(root.words.data() + index), name);
}

}  // namespace

void Verifier::begin(const MarkTarget& target, const Shadow* shadow) {
  target_ = target;
  shadow_ = shadow;
  roots_.clear();
  words_.clear();
  const size_t seen_words = target.spans->map().extent() / kGranule / Bitmap::kWordBits;
  has_memory_ = seen_.reserve(seen_words);
  if (has_memory_) std::fill_n(seen_.begin(), seen_words, 0);
}

std::span<const uintptr_t> Verifier::copy(const Root& root) {
  const std::span<const uintptr_t> words = root.words;
  const size_t first = words_.size();
  has_memory_ = has_memory_ && words_.reserve(first + words.size()) && roots_.push_back(root);
  if (!has_memory_) return words;
  words_.resize(first + words.size());
  for (size_t i = 0; i < words.size(); ++i) words_[first + i] = read_word(&words[i]);
  return {words_.begin() + first, words.size()};
}

void Verifier::copy(const Root& root, FunctionRef<bool(const uintptr_t*, uintptr_t)> is_old) {
  const size_t first = words_.size();
  copy(root);
  for (size_t i = 0; i < root.words.size() && has_memory_; ++i) {
    uintptr_t& word = words_[first + i];
    if (target_.spans->colour_of(pointer_to(word)) == Colour::kYoung &&
        is_old(&root.words[i], word))
      word = 0;
  }
}

void Verifier::check_marks() {
  const uintptr_t* word = words_.begin();
  for (const Root& root : roots_) {
    for (size_t i = 0; i < root.words.size() && has_memory_; ++i)
      follow(*word++, [&] { report_root(root, i); });
  }
  while (!pending_.empty() && has_memory_) {
    const Block block = pending_[pending_.size() - 1];
    pending_.resize(pending_.size() - 1);
    scan(block);
  }
  if (!has_memory_) message("verify: no memory left to check this mark");
  roots_.clear();
  words_.clear();
  pending_.clear();
}

// No state if the word points into no block's place. Trusts only what check_invariants() checks.
Slot Verifier::slot_holding(uintptr_t word) const {
  const SpanTable& spans = *target_.spans;
  if (word < spans.map().base() || word >= spans.map().base() + spans.page_count() * kPageSize)
    return {};
  const PageIndex span = spans.map().span_of(pointer_to(word));
  if (!spans.starts().test(span)) return {};
  const size_t index = (word - address_of(spans.map().start_of(span))) / spans[span].block_size();
  return index < spans.states(span).size() ? spans.slot(span, index) : Slot{};
}

template <typename ReportSource>
void Verifier::follow(uintptr_t word, ReportSource report_source) {
  const Slot slot = slot_holding(word);
  if (slot.state == nullptr || !State::load(slot.state).is_allocated()) return;
  if (is_kept_by_base_only(slot.block()) && word != address_of(slot.base)) return;
  if (State::load(slot.state).colour() != target_.live) {
    message("verify: the block at %p (%zu bytes) is reachable, but was not marked",
            static_cast<void*>(slot.base), slot.size);
    report_source();
    fatal(
        "verify: this is a fault in dgcx, unless a thread that is not attached moved the pointer");
  }
  Bitmap seen(seen_.begin());
  const size_t granule = (address_of(slot.base) - target_.spans->map().base()) / kGranule;
  if (seen.test(granule)) return;
  seen.set(granule);
  if (!pending_.push_back(slot.block())) has_memory_ = false;
}

bool Verifier::is_stale(const std::byte* address, uintptr_t word) const {
  const SpanTable& spans = *target_.spans;
  return shadow_ != nullptr && spans.colour_of(pointer_to(word)) == Colour::kYoung &&
         spans[spans.map().span_of(address)].pool == Pool::kScanned &&
         shadow_->held(address_of(address), word);
}

void Verifier::scan(const Block& block) {
  if ((block.attrs & kNoScan) == 0) {
    const Layout* layout = target_.layouts == nullptr
                               ? nullptr
                               : target_.layouts->of(target_.spans->map(), block.base);
    for (size_t offset = 0; offset < block.size; offset += kWordSize) {
      if (layout != nullptr && !layout->holds_pointer(block.size, offset / kWordSize)) continue;
      const uintptr_t word = read_word(block.base + offset);
      if (is_stale(block.base + offset, word)) continue;
      follow(word, [&] {
        message("verify: the reference is at offset %zu of the block at %p (%zu bytes)", offset,
                static_cast<void*>(block.base), block.size);
      });
    }
  } else if ((block.attrs & kFinalize) != 0) {
    const uintptr_t word = address_of(target_.extra_reference(block));
    for (const std::byte* at = block.base; at != block.end(); at += kWordSize) {
      if (read_word(at) == word && is_stale(at, word)) return;
    }
    follow(word, [&] {
      message("verify: the finalizer of the block at %p (%zu bytes) needs it",
              static_cast<void*>(block.base), block.size);
    });
  }
}

}  // namespace dgcx::gcx
