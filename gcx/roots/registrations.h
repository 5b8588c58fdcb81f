#pragma once

#include "base/address_map.h"
#include "base/function_ref.h"
#include "base/lock.h"
#include "base/range.h"
#include "gcx/block.h"

namespace dgcx::gcx {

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
  // Needs that lock. The words of an unaligned range are reported as roots too.
  void visit(FunctionRef<void(const void*)> root, RangeVisitor range) const;

 private:
  struct Registration {
    size_t size;
    size_t count;
  };
  using Set = AddressMap<Registration>;

  bool add(Set& set, const void* address, size_t size, Repeats repeats);
  void remove(Set& set, const void* address);
  int for_each(const Set& set, FunctionRef<int(void*, size_t)> visit);

  Lock lock_{Rank::kRoots};
  Set roots_;
  Set ranges_;
};

}  // namespace dgcx::gcx
