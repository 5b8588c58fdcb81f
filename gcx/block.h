// Front door, 1 of 5: blocks, and the words for asking for them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/math.h"

namespace dgcx::gcx {

using Attrs = uint32_t;

inline constexpr Attrs kFinalize = 0x01;
inline constexpr Attrs kNoScan = 0x02;
inline constexpr Attrs kHostAttrs = 0x38;  // Stored for the front end, and never interpreted.
inline constexpr Attrs kAllAttrs = kFinalize | kNoScan | kHostAttrs;

// The alignment of every block, and the unit of its size.
inline constexpr size_t kGranule = 16;

struct Block {
  std::byte* base = nullptr;
  size_t size = 0;
  Attrs attrs = 0;

  explicit operator bool() const { return base != nullptr; }
  std::byte* end() const { return base + size; }
};

// Rule "what is scanned". Whatever follows pointers asks here, but for the verifier, whose purpose
// is to disagree.
enum class Scan : uint8_t {
  kNothing,
  kEveryWord,
  kExtraReference,  // Only what its finalizer will read. See Host::extra_reference().
};

constexpr Scan scan_for(Attrs attrs) {
  if ((attrs & kNoScan) == 0) return Scan::kEveryWord;
  return (attrs & kFinalize) != 0 ? Scan::kExtraReference : Scan::kNothing;
}

// A block that is scanned arrives zeroed in any case. So do the first and last words of a
// finalizable one.
enum class Contents : uint8_t { kAny, kZeroed };

struct Request {
  size_t size;  // Not 0.
  Attrs attrs = 0;
  Contents contents = Contents::kAny;
  // Only needed past a page. Below that, a block is as aligned as its size.
  size_t alignment = 0;

  // For the listener alone: the size before any padding, and the front end's idea of the type.
  size_t asked_size = size;
  const void* type = nullptr;
};

// When the memory of a freed block may be handed out again.
enum class Reuse : uint8_t { kAtOnce, kAfterNextPause };

}  // namespace dgcx::gcx
