// Loops over a span's state bytes, a word or a vector at a time.
#pragma once

#include <bit>
#include <cstring>
#include <span>

#include "gcx/heap/block.h"
#include "gcx/heap/size_class.h"

namespace dgcx::gcx {

static_assert(std::endian::native == std::endian::little);

// Slots are looked at in groups, one bit for each.
inline constexpr size_t kGroupSlots = 64;

// A bit for each vacant one among the first `count` slots of a group.
// May run while other threads free or retag blocks in the span.
inline uint64_t vacant_slots(const uint8_t* group, size_t count) {
  constexpr uint64_t kLowBits = 0x7f7f'7f7f'7f7f'7f7f;
  constexpr uint64_t kGatherTopBits = 0x0002'0408'1020'4081;
  using Word [[gnu::may_alias]] = uint64_t;
  uint64_t occupied = 0;
  for (size_t slot = 0; slot < count; slot += 8) {
    // Acquire: pairs with the store that freed a slot, or its old owner's writes could land on top
    // of its new owner's.
    const uint64_t word =
        __atomic_load_n(reinterpret_cast<const Word*>(group + slot), __ATOMIC_ACQUIRE);
    const uint64_t top_bits = (((word & kLowBits) + kLowBits) | word) & ~kLowBits;
    occupied |= top_bits * kGatherTopBits >> 56 << slot;
  }
  return ~occupied & low_bits(count);
}

using StateVector [[gnu::vector_size(kMinStateBytes), gnu::may_alias]] = uint8_t;

// With the array's vacant padding.
inline auto vectors_of(std::span<uint8_t> states) {
  struct Vectors {
    StateVector *first, *last;
    StateVector* begin() const { return first; }
    StateVector* end() const { return last; }
  };
  auto* first = reinterpret_cast<StateVector*>(states.data());
  return Vectors{first, first + divide_up(states.size(), sizeof(StateVector))};
}

struct Finalizable {
  bool any = false;
  bool dead = false;
};

// World stopped.
inline Finalizable finalizable_in(std::span<uint8_t> states, Colour live) {
  StateVector any{};
  StateVector dead{};
  for (const StateVector& vector : vectors_of(states)) {
    any |= vector;
    dead |= vector & reinterpret_cast<StateVector>((vector & State::kColourMask) !=
                                                   static_cast<uint8_t>(live));
  }
  Finalizable found;
  for (size_t lane = 0; lane < sizeof(StateVector); ++lane) {
    found.any |= State(any[lane]).has(kFinalize);
    found.dead |= State(dead[lane]).has(kFinalize);
  }
  return found;
}

// Vacates every slot that is neither `live` nor quarantined, and returns how many are occupied.
// Nothing else may write to the states meanwhile.
inline size_t sweep_states(std::span<uint8_t> states, Colour live) {
  static_assert(kMaxStateBytes / sizeof(StateVector) <= UINT8_MAX, "a lane's count must not wrap");
  StateVector counts{};
  for (StateVector& vector : vectors_of(states)) {
    const auto keep = reinterpret_cast<StateVector>(
        ((vector & State::kColourMask) == static_cast<uint8_t>(live)) |
        (vector == State::kQuarantined));
    vector &= keep;
    counts -= keep;
  }
  size_t occupied = 0;
  for (size_t lane = 0; lane < sizeof(StateVector); ++lane) occupied += counts[lane];
  return occupied;
}

}  // namespace dgcx::gcx
