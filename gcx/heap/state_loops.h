// Loops over a span's state bytes, a word or a vector at a time.
#pragma once

#include <bit>
#include <cstring>
#include <span>

#include "base/compiler.h"
#include "gcx/heap/size_class.h"
#include "gcx/heap/state.h"

namespace dgcx::gcx {

static_assert(std::endian::native == std::endian::little);

// Slots are looked at in groups, one bit for each.
inline constexpr size_t kGroupSlots = 64;

// A bit for each of the first `count` slots of a group that `picks` picks. That takes eight states,
// and sets the top bit of each chosen one. Other threads may be changing the states.
template <typename Picks>
DGCX_READS_ANY_MEMORY uint64_t slots_where(const uint8_t* group, size_t count, Picks picks) {
  constexpr uint64_t kTopBits = 0x8080'8080'8080'8080;
  constexpr uint64_t kGatherTopBits = 0x0002'0408'1020'4081;
  uint64_t slots = 0;
  for (size_t slot = 0; slot < count; slot += 8) {
    // Acquire: pairs with the store that freed a slot, or its old owner's writes could land on top
    // of its new owner's.
    const uint64_t states =
        __atomic_load_n(reinterpret_cast<const AnyWord*>(group + slot), __ATOMIC_ACQUIRE);
    slots |= (picks(states) & kTopBits) * kGatherTopBits >> 56 << slot;
  }
  return slots & low_bits(count);
}

inline uint64_t vacant_slots(const uint8_t* group, size_t count) {
  constexpr uint64_t kLowBits = 0x7f7f'7f7f'7f7f'7f7f;
  return slots_where(group, count,
                     [](uint64_t states) { return ~(((states & kLowBits) + kLowBits) | states); });
}

// Those that wait for their finalizers.
inline uint64_t queued_slots(const uint8_t* group, size_t count) {
  static_assert(State::kDoomed << 5 == 0x80 && kFinalize << 7 == 0x80);
  return slots_where(group, count, [](uint64_t states) { return states << 5 & states << 7; });
}

inline uint64_t pointer_free_slots(const uint8_t* group, size_t count) {
  static_assert(kNoScan << 6 == 0x80);
  return slots_where(group, count, [](uint64_t states) { return states << 6; });
}

inline uint64_t slots_of_colour(const uint8_t* group, size_t count, Colour colour) {
  const uint64_t others = ~(0x0101'0101'0101'0101U * static_cast<uint8_t>(colour));
  return slots_where(group, count,
                     [&](uint64_t states) { return (states ^ others) & (states ^ others) << 1; });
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

static_assert(kMaxStateBytes / sizeof(StateVector) <= UINT8_MAX, "a lane's count must not wrap");

inline size_t sum_of(StateVector counts) {
  size_t sum = 0;
  for (size_t lane = 0; lane < sizeof(StateVector); ++lane) sum += counts[lane];
  return sum;
}

inline size_t count_vacant(std::span<uint8_t> states) {
  StateVector counts{};
  for (const StateVector& vector : vectors_of(states))
    counts -= reinterpret_cast<StateVector>(vector != State::kVacant);
  return states.size() - sum_of(counts);
}

struct Finalizable {
  bool any = false;
  size_t newly_doomed = 0;
};

// Dooms and marks every finalizable block that is not `live`. Gate closed.
inline Finalizable doom_dead_states(std::span<uint8_t> states, Colour live) {
  const auto colour = static_cast<uint8_t>(live);
  StateVector any{};
  StateVector counts{};
  for (StateVector& vector : vectors_of(states)) {
    const auto dead = reinterpret_cast<StateVector>(((vector & uint8_t{kFinalize}) != 0) &
                                                    ((vector & State::kColourMask) != colour));
    vector = (vector & ~(dead & State::kColourMask)) |
             (dead & static_cast<uint8_t>(colour | State::kDoomed));
    any |= vector;
    counts -= dead;
  }
  return {sum_of(any & uint8_t{kFinalize}) != 0, sum_of(counts)};
}

// Vacates every slot that is neither `live` nor quarantined, and returns how many are occupied.
// Nothing else may write to the states meanwhile.
inline size_t sweep_states(std::span<uint8_t> states, Colour live) {
  StateVector counts{};
  for (StateVector& vector : vectors_of(states)) {
    const auto keep = reinterpret_cast<StateVector>(
        ((vector & State::kColourMask) == static_cast<uint8_t>(live)) |
        (vector == State::kQuarantined));
    vector &= keep;
    counts -= keep;
  }
  return sum_of(counts);
}

}  // namespace dgcx::gcx
