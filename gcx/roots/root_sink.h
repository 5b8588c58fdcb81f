#pragma once

#include "gcx/check/verifier.h"
#include "gcx/mark/marker.h"

namespace dgcx::gcx {

// Takes a cycle's roots to the lead marker, by way of the verifier if there is one. `kind` names a
// root in the verifier's reports. World stopped.
class RootSink {
 public:
  RootSink(Marker& marker, Verifier* verifier) : marker_(marker), verifier_(verifier) {}

  // The memory must stay as it is until marking is over. Unaligned ends are rounded inwards.
  void add_range(const char* kind, uintptr_t begin, uintptr_t end) {
    begin = round_up(begin, kWordSize);
    if (begin >= end) return;
    bytes_ += end - begin;
    const auto* words = pointer_to<const uintptr_t>(begin);
    marker_.add_root_range(copied({kind, words}, {words, (end - begin) / kWordSize}));
  }

  void add_pointer(const char* kind, const void* pointer) {
    const uintptr_t word = address_of(pointer);
    copied({kind}, {&word, 1});
    marker_.add_root(pointer);
  }

  size_t bytes() const { return bytes_; }

 private:
  std::span<const uintptr_t> copied(RootName name, std::span<const uintptr_t> words) {
    if (verifier_ == nullptr) return words;
    // The markers may have yet to read the copies that are about to move.
    if (!verifier_->has_room_for(words.size())) marker_.settle_roots();
    return verifier_->copy_root(name, words);
  }

  Marker& marker_;
  Verifier* verifier_;
  size_t bytes_ = 0;
};

}  // namespace dgcx::gcx
