#include "gcx/roots/registrations.h"

#include "arch/linux/readable.h"
#include "base/message.h"

namespace dgcx::gcx {
namespace {

// A smaller one is read about as quickly as the kernel can be asked about it.
constexpr size_t kLargeRange = 512 * kKiB;

DGCX_READS_ANY_MEMORY void visit_unaligned_words(uintptr_t begin, uintptr_t end,
                                                 FunctionRef<void(const void*)> visit) {
  using Unaligned [[gnu::may_alias, gnu::aligned(1)]] = const void*;
  for (uintptr_t at = begin; at < end; at += kWordSize) {
    // A last word that sticks out of the range may stick out of its mapping.
    if (at + kWordSize > round_up(end, os_page_size()) && !arch::is_readable(at, kWordSize)) return;
    visit(*reinterpret_cast<const Unaligned*>(at));
  }
}

}  // namespace

bool Registrations::add_root(const void* root, Repeats repeats) {
  if (root == nullptr) return true;
  const Locked locked(lock_);
  size_t* count = roots_.insert(address_of(root), 0);
  if (count == nullptr) return false;
  *count = repeats == Repeats::kCount ? *count + 1 : 1;
  count_as_unread(address_of(root));  // Another block may be at that address by now.
  return true;
}

void Registrations::remove_root(const void* root) {
  const Locked locked(lock_);
  size_t* count = roots_.find(address_of(root));
  if (count == nullptr || --*count != 0) return;
  count_as_unread(address_of(root));  // Or the root that takes its place would count as read.
  roots_.erase(address_of(root));
}

void Registrations::count_as_unread(uintptr_t root) {
  if (read_roots_ == 0) return;
  if (const size_t index = roots_.index_of(root); index < read_roots_)
    roots_.swap_entries(index, --read_roots_);
}

bool Registrations::add_range(const void* begin, size_t size, Repeats repeats) {
  if (begin == nullptr || size == 0) return true;
  const Locked locked(lock_);
  Extent* known = ranges_.insert(address_of(begin), {});
  if (known == nullptr) return false;
  if (size > known->size) note_size(address_of(begin), size);
  *known = {std::max(known->size, size), repeats == Repeats::kCount ? known->count + 1 : 1};
  return true;
}

// Without memory, it is just not taken for large.
void Registrations::note_size(uintptr_t begin, size_t size) {
  if (size < kLargeRange || begin % kWordSize != 0) return;
  const Range pages{round_up(begin, os_page_size()), round_down(begin + size, os_page_size())};
  if (LargeRange* large = large_ranges_.insert(begin, {}))
    *large = {pages, pages.begin, ++serials_, Tracked::kNotYet};
}

void Registrations::remove_range(const void* begin) {
  const Locked locked(lock_);
  Extent* known = ranges_.find(address_of(begin));
  if (known == nullptr || --known->count != 0) return;
  ranges_.erase(address_of(begin));
  large_ranges_.erase(address_of(begin));
}

void Registrations::clear() {
  const Locked locked(lock_);
  roots_.release();
  read_roots_ = 0;
  ranges_.release();
  large_ranges_.release();
}

template <typename Map, typename Visit>
int Registrations::for_each(const Map& map, Visit visit) {
  for (size_t index = SIZE_MAX;;) {
    typename Map::Entry entry{};
    {
      const Locked locked(lock_);
      index = std::min(index, map.entries().size());
      if (index == 0) return 0;
      entry = map.entries()[--index];
    }
    if (const int result = visit(pointer_to(entry.key), entry.value)) return result;
  }
}

int Registrations::for_each_root(FunctionRef<int(void*)> visit) {
  return for_each(roots_, [&](void* root, size_t /*count*/) { return visit(root); });
}

int Registrations::for_each_range(FunctionRef<int(void*, size_t)> visit) {
  return for_each(ranges_, [&](void* begin, Extent extent) { return visit(begin, extent.size); });
}

void Registrations::visit_ranges(Large large, FunctionRef<void(const void*)> word,
                                 RangeVisitor range) const {
  DGCX_CHECK(lock_.is_held());
  for (const auto& entry : ranges_.entries()) {
    const uintptr_t end = entry.key + entry.value.size;
    const bool is_aligned = entry.key % kWordSize == 0;
    const bool may_leave_out = large == Large::kLeftOut && entry.value.size >= kLargeRange;
    const LargeRange* middle = may_leave_out ? large_ranges_.find(entry.key) : nullptr;
    if (middle != nullptr) range(entry.key, middle->pages.begin);
    range(middle != nullptr ? middle->pages.end : entry.key,
          is_aligned ? round_up(end, kWordSize) : end);
    if (!is_aligned) visit_unaligned_words(entry.key, end, word);
  }
}

std::span<const uintptr_t> Registrations::root_words() const {
  DGCX_CHECK(lock_.is_held());
  const std::span entries = roots_.entries();
  return {reinterpret_cast<const uintptr_t*>(entries.data()), entries.size() * kWordsPerRoot};
}

std::span<const uintptr_t> Registrations::take_unread_root_words(size_t most) {
  const std::span unread = root_words().subspan(read_root_words());
  const size_t count = std::min(unread.size(), most) / kWordsPerRoot;
  read_roots_ += count;
  return unread.first(count * kWordsPerRoot);
}

}  // namespace dgcx::gcx
