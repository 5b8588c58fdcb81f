#pragma once

#include <array>
#include <cstddef>
#include <cstring>

#include "base/compiler.h"

namespace dgcx {

// Clears the stack below the caller's frame. Later frames lie over what is there without writing
// every slot, so that old pointers in it would keep garbage alive.
template <size_t kBytes>
[[gnu::noinline]] __attribute__((no_sanitize("address"))) void scrub_dead_frames() {
  std::array<std::byte, kBytes * kFrameScale> frames;
  explicit_bzero(frames.data(), frames.size());
}

}  // namespace dgcx
