// The one byte of state that the heap keeps for each block.
//
//     bit   7 6     5 4 3       2        1        0
//          colour   host's    doomed   no-scan  finalize
//
// One load tells the marker whether a block is allocated, marked and worth scanning, and one plain
// store marks it. Two markers that race store the same value, so marking needs no atomic operation
// while the world is stopped. The two marked colours alternate between full collections, so marks
// are never cleared. A minor collection keeps the colour, so that only young blocks are unmarked.
#pragma once

#include "base/compiler.h"
#include "gcx/block.h"
#include "gcx/heap/size_class.h"

namespace dgcx::gcx {

enum class Colour : uint8_t {
  kFree = 0x00,
  kYoung = 0x40,  // Allocated since the last collection.
  kEven = 0x80,
  kOdd = 0xc0,
};

constexpr Colour opposite(Colour marked) {
  return marked == Colour::kEven ? Colour::kOdd : Colour::kEven;
}

class State {
 public:
  static constexpr uint8_t kColourMask = 0xc0;
  // Dead, and marked only for the finalizers' sake. With kFinalize, waiting in their queue.
  static constexpr uint8_t kDoomed = 0x04;

  // Only this value lets a slot be allocated again.
  static constexpr uint8_t kVacant = 0;
  // Freed, but not to be reused until the host has forgotten the block.
  static constexpr uint8_t kQuarantined = kDoomed;

  explicit constexpr State(uint8_t bits) : bits_(bits) {}
  static constexpr State young(Attrs attrs) { return State(attrs).with_colour(Colour::kYoung); }

  // Relaxed: whoever learns of a block does so through the program's own synchronisation.
  static State load(const uint8_t* slot) { return State(__atomic_load_n(slot, __ATOMIC_RELAXED)); }
  // For a reader that may overlap a sweep. That stores whole vectors, which ThreadSanitizer takes
  // for a race, but no CPU tears a byte and a live block's state is stored as it was.
  // Acquire: pairs with a refill, or the reader could see a window's states and not its
  // reservation.
  DGCX_READS_ANY_MEMORY static State peek(const uint8_t* slot) {
    return State(__atomic_load_n(slot, __ATOMIC_ACQUIRE));
  }
  void store(uint8_t* slot) const { __atomic_store_n(slot, bits_, __ATOMIC_RELAXED); }

  // Atomic, or a concurrent marker's colour could be lost.
  static void change(uint8_t* slot, uint8_t set, uint8_t clear) {
    if (set != 0) __atomic_fetch_or(slot, set, __ATOMIC_RELAXED);
    if (clear != 0) __atomic_fetch_and(slot, ~clear, __ATOMIC_RELAXED);
  }

  constexpr uint8_t bits() const { return bits_; }
  constexpr Attrs attrs() const { return bits_ & kAllAttrs; }
  constexpr Colour colour() const { return static_cast<Colour>(bits_ & kColourMask); }
  constexpr bool has(uint8_t flags) const { return (bits_ & flags) != 0; }
  constexpr bool is_allocated() const { return colour() != Colour::kFree; }

  constexpr State with_colour(Colour colour) const {
    return State((bits_ & ~kColourMask) | static_cast<uint8_t>(colour));
  }
  constexpr State with(uint8_t flags) const { return State(bits_ | flags); }
  constexpr State without(uint8_t flags) const { return State(bits_ & ~flags); }

 private:
  uint8_t bits_;
};

// A place for one block, whether or not it is allocated.
struct Slot {
  std::byte* base;
  size_t size;
  uint8_t* state;

  Slot after(size_t slots) const { return {base + slots * size, size, state + slots}; }
  Block block() const { return {base, size, State::load(state).attrs()}; }
};

inline bool is_kept_by_base_only(const Block& block) {
  return block.size > kMaxClassSize && ignores_interior(block.attrs);
}

}  // namespace dgcx::gcx
