// What marking does to a block in each state, as tables that spare the marker a branch.
#pragma once

#include <array>

#include "base/compiler.h"
#include "gcx/mark/shared_work.h"

namespace dgcx::gcx {

// It may overlap a sweep, as State::peek() may.
DGCX_READS_ANY_MEMORY inline uint8_t bits_at(const uint8_t* state) {
  return __atomic_load_n(state, __ATOMIC_RELAXED);
}

// Each table is as wide as what it is combined with, so that one instruction can use it.
struct Verdicts {
  template <typename T>
  using Table = std::array<T, 256>;

  Table<size_t> marks{};              // 1 if the block needs marking.
  Table<size_t> if_plain{};           // All ones if it does, and has no extra reference.
  Table<size_t> pushed_bytes{};       // The size of a Work if it is then worth scanning.
  Table<uint16_t> extra_reference{};  // 0 or Work::kExtraReference.
  Table<uint8_t> marked_state{};

  constexpr Verdicts(Colour live, bool dooms) {
    for (size_t bits = 0; bits < marks.size(); ++bits) {
      State state(bits);
      // Rule "free slots": a stale pointer to a vacant slot marks nothing.
      if (!state.is_allocated() || state.colour() == live) continue;
      // A doomed block that the roots reach again has been rescued by a finalizer.
      if (!state.has(kFinalize))
        state = dooms ? state.with(State::kDoomed) : state.without(State::kDoomed);
      const Scan scan = scan_for(state.attrs());
      marks[bits] = 1;
      if_plain[bits] = scan != Scan::kExtraReference ? SIZE_MAX : 0;
      pushed_bytes[bits] = scan != Scan::kNothing ? sizeof(Work) : 0;
      extra_reference[bits] = scan == Scan::kExtraReference ? Work::kExtraReference : 0;
      marked_state[bits] = state.with_colour(live).bits();
    }
  }

  static const Verdicts& of(const MarkTarget& target) {
    static constexpr Verdicts kAll[2][2] = {{{Colour::kEven, false}, {Colour::kEven, true}},
                                            {{Colour::kOdd, false}, {Colour::kOdd, true}}};
    return kAll[target.live == Colour::kOdd ? 1 : 0][target.dooms ? 1 : 0];
  }

  // Marks a block that needs it. False if its state is no longer `bits`.
  template <bool kIsRacing>
  DGCX_READS_ANY_MEMORY bool recolour(uint8_t* state, uint8_t bits) const {
    if constexpr (kIsRacing) {
      return __atomic_compare_exchange_n(state, &bits, marked_state[bits], false, __ATOMIC_RELAXED,
                                         __ATOMIC_RELAXED);
    }
    State(marked_state[bits]).store(state);
    return true;
  }

  // False if the block needs no marking. Otherwise `bits` ends as the state that was replaced.
  template <bool kIsRacing>
  DGCX_READS_ANY_MEMORY bool try_to_mark(uint8_t* state, uint8_t& bits) const {
    for (; marks[bits] != 0; bits = bits_at(state)) {
      if (recolour<kIsRacing>(state, bits)) return true;
    }
    return false;
  }

  // Writes it in any case, and moves the top of the stack past it if the block is worth scanning.
  Work* push(Work work, uint8_t bits, Work* top) const {
    *top = work;
    return pointer_to<Work>(address_of(top) + pushed_bytes[bits]);
  }
};

}  // namespace dgcx::gcx
