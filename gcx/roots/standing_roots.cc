#include "gcx/roots/standing_roots.h"

namespace dgcx::gcx {
namespace {

std::span<const uintptr_t> words_in(Range range) {
  return {pointer_to<const uintptr_t>(range.begin), range.size() / kWordSize};
}

}  // namespace

void StandingRoots::forget(const Pause& /*pause*/) {
  unread_.clear();
  registrations_.forget_reading_roots();
  for (auto& [key, range] : registrations_.large_ranges().entries())
    range.read_end = range.pages.begin;
}

void StandingRoots::for_each_large_range(const Pause& /*pause*/, RangeVisitor visit) {
  for (const auto& [key, range] : registrations_.large_ranges().entries())
    visit(range.pages.begin, range.pages.end);
}

size_t StandingRoots::bytes(const Pause& pause) {
  size_t total = registrations_.root_words().size_bytes();
  for_each_large_range(pause, [&](uintptr_t begin, uintptr_t end) { total += end - begin; });
  return total;
}

void StandingRoots::harvest(const Pause& pause, bool is_patient) {
  // What was queued while the program ran may be gone, and a pause reads directly.
  if (!unread_.empty()) forget(pause);
  for (auto& [key, range] : registrations_.large_ranges().entries())
    harvest(range, range.pages, is_patient);
}

// A range that moves in the list meanwhile may be passed over. The last pause sees them all.
bool StandingRoots::harvest_some() {
  constexpr size_t kPiece = 16 * kMiB;
  AddressMap<LargeRange>::Entry copy{};
  {
    const Locked locked(registrations_.lock());
    const auto entries = registrations_.large_ranges().entries();
    if (next_range_ >= entries.size()) return false;
    copy = entries[next_range_];
  }
  const Range pages = copy.value.pages;
  const uintptr_t begin = std::min(pages.begin + next_offset_, pages.end);
  harvest(copy.value, {begin, std::min(begin + kPiece, pages.end)}, true);
  next_offset_ += kPiece;
  if (next_offset_ >= pages.size() || copy.value.tracked == Tracked::kNever) {
    ++next_range_;
    next_offset_ = 0;
  }
  const Locked locked(registrations_.lock());
  LargeRange* range = registrations_.large_ranges().find(copy.key);
  if (range != nullptr && range->serial == copy.value.serial) *range = copy.value;
  return true;
}

void StandingRoots::harvest(LargeRange& range, Range piece, bool is_patient) {
  const PageMap& map = heap_.spans().map();
  // To ask about the heap's own pages would hide their writes from its harvest.
  if (range.pages.begin < map.base() + map.extent() && range.pages.end > map.base())
    range.tracked = Tracked::kNever;
  const bool is_new = range.tracked == Tracked::kNotYet && is_patient;
  if (is_new)
    range.tracked = tracking_.outside().cover_outside(range.pages) ? Tracked::kOn : Tracked::kNever;
  if (range.tracked == Tracked::kNever) return;

  bool is_queued = true;
  const auto queue = [&](uintptr_t begin, uintptr_t end) {
    is_queued = is_queued && (begin >= end || unread_.push({begin, end}));
  };
  const auto queue_if_read = [&](uintptr_t begin, uintptr_t end) {
    queue(begin, std::min(end, range.read_end));
  };
  if (range.tracked == Tracked::kOn &&
      !tracking_.outside().take_written_outside(piece, queue_if_read)) {
    range.tracked = is_new ? Tracked::kNever : Tracked::kNotYet;
    range.read_end = range.pages.begin;
  }
  queue(std::max(piece.begin, range.read_end), piece.end);
  if (range.tracked == Tracked::kOn && piece.begin <= range.read_end)
    range.read_end = std::max(range.read_end, piece.end);
  if (!is_queued) range.tracked = Tracked::kNever;
}

bool StandingRoots::read(const Pause& /*pause*/, size_t most, Reader reader) {
  for (const auto& [key, range] : registrations_.large_ranges().entries()) {
    if (range.tracked == Tracked::kNever) reader(words_in(range.pages));
  }
  const size_t root_words = registrations_.root_words().size() - registrations_.read_root_words();
  if (unread_.bytes() + root_words * kWordSize > most) return false;
  reader(registrations_.take_unread_root_words(root_words));
  while (!unread_.empty()) {
    const Range pages = unread_.take(SIZE_MAX);
    note_reading(pages.begin, words_in(pages));
    reader(words_in(pages));
  }
  return true;
}

bool StandingRoots::read_some(size_t most, Reader reader) {
  if (unread_.empty()) {
    const Locked locked(registrations_.lock());
    const std::span words = registrations_.take_unread_root_words(most / kWordSize);
    reader(words);
    return !words.empty();
  }
  const Range pages = unread_.take(round_up(most, os_page_size()));
  const size_t count = pages.size() / kWordSize;
  if (buffer_.reserve(count) &&
      tracking_.outside().read_outside(pages.begin, {buffer_.begin(), count})) {
    note_reading(pages.begin, {buffer_.begin(), count});
    reader({buffer_.begin(), count});
  } else {
    give_up_on(pages);
  }
  return true;
}

void StandingRoots::give_up_on(Range pages) {
  const Locked locked(registrations_.lock());
  for (auto& [key, range] : registrations_.large_ranges().entries()) {
    if (range.pages.begin < pages.end && range.pages.end > pages.begin)
      range.tracked = Tracked::kNever;
  }
}

void StandingRoots::note_reading(uintptr_t address, std::span<const uintptr_t> words) {
  if (setup_.options.verify) copies_.note(address, words);
}

void StandingRoots::for_each(const Pause& /*pause*/, FunctionRef<void(const Root&, IsOld)> visit) {
  const std::span roots = registrations_.root_words();
  visit({Root::Kind::kRegistered, roots}, [&](const uintptr_t* place, uintptr_t /*word*/) {
    return place < roots.data() + registrations_.read_root_words();
  });
  for (const auto& [key, range] : registrations_.large_ranges().entries()) {
    visit({Root::Kind::kRegisteredRange, words_in(range.pages)},
          [&](const uintptr_t* place, uintptr_t word) {
            return copies_.held(address_of(place), word);
          });
  }
}

}  // namespace dgcx::gcx
