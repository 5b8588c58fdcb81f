// Loops over a span's state bytes, a word or a vector at a time.
#pragma once

#include <bit>
#include <cstring>
#include <span>

#include "gcx/heap/block.h"
#include "gcx/heap/size_class.h"

namespace dgcx::gcx {

static_assert(std::endian::native == std::endian::little);

// The first slot in [from, to) that is vacant, or is not, as `kVacant` asks. Otherwise `to`.
// May run while other threads free or retag blocks in the span.
template <bool kVacant>
size_t next_slot(const uint8_t* states, size_t from, size_t to) {
  constexpr uint64_t kLowBits = 0x7f7f'7f7f'7f7f'7f7f;
  using Word [[gnu::may_alias]] = uint64_t;
  while (from < to) {
    // Acquire: pairs with the store that freed a slot, or its old owner's writes could land on top
    // of its new owner's.
    const uint64_t word =
        __atomic_load_n(reinterpret_cast<const Word*>(states) + from / 8, __ATOMIC_ACQUIRE);
    const uint64_t occupied =
        ((word & kLowBits) + kLowBits) | word;  // In the top bit of each byte.
    const uint64_t found = ((kVacant ? ~occupied : occupied) & ~kLowBits) >> from % 8 * 8;
    if (found != 0) return std::min(from + std::countr_zero(found) / 8, to);
    from += 8 - from % 8;
  }
  return to;
}

// Vacates every slot that is neither `live` nor quarantined, and returns how many are occupied.
// Covers the array's vacant padding too. Nothing else may write to the states meanwhile.
inline size_t sweep_states(std::span<uint8_t> states, Colour live) {
  using Vector [[gnu::vector_size(kMinStateBytes), gnu::may_alias]] = uint8_t;
  static_assert(kMaxStateBytes / sizeof(Vector) <= UINT8_MAX, "a lane's count must not wrap");
  Vector counts{};
  auto* vectors = reinterpret_cast<Vector*>(states.data());
  for (Vector& vector : std::span(vectors, divide_up(states.size(), sizeof(Vector)))) {
    const auto keep =
        reinterpret_cast<Vector>(((vector & State::kColourMask) == static_cast<uint8_t>(live)) |
                                 (vector == State::kQuarantined));
    vector &= keep;
    counts -= keep;
  }
  size_t occupied = 0;
  for (size_t lane = 0; lane < sizeof(Vector); ++lane) occupied += counts[lane];
  return occupied;
}

}  // namespace dgcx::gcx
