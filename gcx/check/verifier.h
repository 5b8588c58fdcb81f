// `verify=1`: a second opinion on every mark.
//
// The verifier copies each root, and both markers start from that copy, so a thread that is not
// stopped cannot make them disagree. It then walks the heap in the plainest way: one word at a
// time, on one thread, with a division and a record of its own of what it has seen. Every block
// that it reaches must have been marked.
//
// A minor or concurrent mark does not read a word again unless its page is written. A stale word
// can thus come to point at a block that is allocated later, and is no reference to it. The shadow
// tells those.
//
// Everything here needs the world stopped.
#pragma once

#include <span>

#include "base/mapped_vector.h"
#include "gcx/dirty/shadow.h"
#include "gcx/mark/shared_work.h"

namespace dgcx::gcx {

class Verifier {
 public:
  // Forgets earlier roots. Without a shadow, every word counts.
  void begin(const MarkTarget& target, const Shadow* shadow);

  // Whether copy() would leave the earlier copies where they are.
  bool has_room_for(const Root& root) const { return words_.has_room_for(root.words.size()); }
  // Returns the copy, or the root's own words without memory.
  std::span<const uintptr_t> copy(const Root& root);
  // For a root that the markers read only in part. is_old() says whether they have seen a word.
  void copy(const Root& root, FunctionRef<bool(const uintptr_t* place, uintptr_t word)> is_old);

  // Follows the roots that were copied since the last call. Aborts at a block that is not marked.
  void check_marks();

 private:
  Slot slot_holding(uintptr_t word) const;
  template <typename ReportSource>
  void follow(uintptr_t word, ReportSource report_source);
  void scan(const Block& block);
  bool is_stale(const std::byte* address, uintptr_t word) const;

  MarkTarget target_;
  const Shadow* shadow_ = nullptr;
  MappedVector<Root> roots_;
  MappedVector<uintptr_t> words_;
  MappedVector<uint64_t> seen_;  // A bit for each granule of the heap.
  MappedVector<Block> pending_;
  bool has_memory_ = false;
};

}  // namespace dgcx::gcx
