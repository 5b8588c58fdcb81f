// Front door, 1 of 5: blocks, requests for them, and the roots that keep them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/function_ref.h"
#include "base/math.h"

namespace dgcx::gcx {

using Attrs = uint32_t;

inline constexpr Attrs kFinalize = 0x01;
inline constexpr Attrs kNoScan = 0x02;
inline constexpr Attrs kHostAttrs = 0x38;  // Stored for the front end. Two of them matter here.
inline constexpr Attrs kOfMany = 0x08;     // The type is that of an array's elements.
inline constexpr Attrs kBaseOnly = 0x10;   // A large block is kept only by a pointer to its start.
inline constexpr Attrs kAllAttrs = kFinalize | kNoScan | kHostAttrs;

// A small number that stands for a block's type.
using Tag = uint16_t;
inline constexpr Tag kNoTag = 0;

// An array's data does not start at its base.
constexpr bool ignores_interior(Attrs attrs) {
  return (attrs & (kBaseOnly | kOfMany)) == kBaseOnly;
}

// Which words of a type may hold pointers. Past a single value, any may.
struct PointerMap {
  size_t words = 0;  // 0 if that is not known.
  const uint64_t* bits = nullptr;
  uint64_t more_bits = 0;  // For the first 64 words.
  bool repeats = false;    // To the end of the block.
  // An array in a block of at least this size starts after so many words, which hold no pointer.
  uint16_t prefix_words = 0;
  uint32_t least_prefixed_size = 0;

  bool holds_pointer(size_t word) const {
    return ((bits[word / 64] | (word < 64 ? more_bits : 0)) >> word % 64 & 1) != 0;
  }
};

// The alignment of every block, and the unit of its size.
inline constexpr size_t kGranule = 16;

struct Block {
  std::byte* base = nullptr;
  size_t size = 0;
  // A whole word. A copy would load one, and wait for every earlier store if half had been stored.
  uintptr_t attrs = 0;

  explicit operator bool() const { return base != nullptr; }
  std::byte* end() const { return base + size; }
};

// The block if it starts at this address, or none.
inline Block if_at(const void* base, const Block& block) {
  return block.base == base ? block : Block{};
}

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

// What registering the same root or range again does, besides keeping the larger size.
enum class Repeats : uint8_t {
  kIgnore,
  kCount,  // It must be removed as many times.
};

// Some words that keep blocks alive.
struct Root {
  enum class Kind : uint8_t {
    kRegistered,
    kRegisteredRange,
    kStaticData,
    kThread,      // A stack, registers or TLS.
    kFinalizing,  // A block whose finalizer has yet to end.
    kAttaching,   // A new block of a thread whose stack the host cannot see yet.
  };

  Kind kind;
  std::span<const uintptr_t> words;
  // Then it is one word, which is gone after the visit. Any other stays for the whole pause.
  bool is_copy = false;
};

// The heap, while the world is stopped and nothing is unswept.
class StoppedHeap {
 public:
  virtual void for_each_root(FunctionRef<void(const Root&)> visit) const = 0;
  // As a marker sees it, which may be a block that no query would find.
  virtual Block block_at(const void* address) const = 0;
  // The one that a word with this value would keep.
  virtual Block block_kept_by(const void* word) const = 0;
  virtual bool may_hold_pointer(const Block& block, size_t word) const = 0;
  virtual Tag tag_of(const Block& block) const = 0;
  virtual uintptr_t base() const = 0;
  // More than any slot_number_of().
  virtual size_t slot_count() const = 0;

 protected:
  ~StoppedHeap() = default;
};

}  // namespace dgcx::gcx
