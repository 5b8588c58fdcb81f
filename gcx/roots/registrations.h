#pragma once

#include "base/address_map.h"
#include "base/function_ref.h"
#include "base/lock.h"
#include "base/range.h"
#include "gcx/block.h"

namespace dgcx::gcx {

enum class Tracked : uint8_t { kNotYet, kOn, kNever };

// The whole pages of a large range, and how far StandingRoots has got with them.
struct LargeRange {
  Range pages;
  uintptr_t read_end;  // Those below have been read, and count again only if they are written.
  size_t serial;       // Tells it from an earlier one at the same address.
  Tracked tracked;
};

// The roots and ranges that the program has registered, each keyed by address. Removing what is
// absent is ignored. They have a lock of their own, so that a finalizer can use them.
//
// A range's words are counted off from its own start, aligned or not, and a part of one counts.
class Registrations {
 public:
  // These return false without memory. open() sets some aside for the first entries.
  bool open() { return roots_.open() && ranges_.open(); }
  bool add_root(const void* root, Repeats repeats = Repeats::kIgnore);
  bool add_range(const void* begin, size_t size, Repeats repeats = Repeats::kIgnore);

  void remove_root(const void* root);
  void remove_range(const void* begin);
  void clear();

  // Reports entries from last to first until visit() returns non-zero, and returns that. No lock is
  // held during a visit, which may remove the entry that it was given.
  int for_each_root(FunctionRef<int(void* root)> visit);
  int for_each_range(FunctionRef<int(void* begin, size_t size)> visit);

  // Rule "vanishing memory": a collector holds this for the pause, so no range is removed, and
  // then unmapped, while it is being read.
  constexpr Lock& lock() { return lock_; }

  // The rest need that lock.

  enum class Large : bool { kLeftOut, kIncluded };
  // The words of an unaligned range are reported one by one too.
  void visit_ranges(Large large, FunctionRef<void(const void*)> word, RangeVisitor range) const;
  AddressMap<LargeRange>& large_ranges() { return large_ranges_; }

  // Words among which are the roots, and no other pointer. Those that have been read come first.
  std::span<const uintptr_t> root_words() const;
  size_t read_root_words() const { return read_roots_ * kWordsPerRoot; }
  // They count as read from now on.
  std::span<const uintptr_t> take_unread_root_words(size_t most);
  void forget_reading_roots() { read_roots_ = 0; }

 private:
  struct Extent {
    size_t size;
    size_t count;
  };
  using Roots = AddressMap<size_t>;  // With the count of each.
  static constexpr size_t kWordsPerRoot = sizeof(Roots::Entry) / kWordSize;

  void count_as_unread(uintptr_t root);
  void note_size(uintptr_t begin, size_t size);
  template <typename Map, typename Visit>
  int for_each(const Map& map, Visit visit);

  Lock lock_{Rank::kRoots};
  Roots roots_;
  size_t read_roots_ = 0;
  AddressMap<Extent> ranges_;
  AddressMap<LargeRange> large_ranges_;
  size_t serials_ = 0;
};

}  // namespace dgcx::gcx
