// D's types as they cross the boundary.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "gcx/block.h"

namespace dgcx::druntime {

template <typename T>
struct Slice {
  size_t length;
  T* ptr;
};

using String = Slice<const char>;
using Bytes = Slice<std::byte>;

constexpr String to_d(std::string_view text) { return {text.size(), text.data()}; }
constexpr std::string_view from_d(String text) { return {text.ptr, text.length}; }

// The context is the function's first argument.
struct Delegate {
  void* context;
  void* function;
};

template <typename Function>
Delegate make_delegate(const void* context, Function* function) {
  return {const_cast<void*>(context), reinterpret_cast<void*>(function)};
}

struct TypeInfo;

using gcx::Block;

// A block as a method's result. The runtime copies results with a 16-byte and an 8-byte load, and a
// load that spans two recent stores stalls for longer than an allocation takes. So these fields are
// stored with just those widths.
struct BlkInfo {
  using Pair [[gnu::vector_size(16), gnu::aligned(8)]] = uint64_t;

  BlkInfo(const Block& block)
      : base_and_size{address_of(block.base), block.size}, attrs(block.attrs) {}

  Pair base_and_size;
  uint64_t attrs;
};
static_assert(sizeof(BlkInfo) == 24 && std::is_trivially_copyable_v<BlkInfo>);

// BlkAttr. The heap stores these bits as they are, and drops NO_MOVE and any others.
inline constexpr uint32_t kFinalize = 0x01;
inline constexpr uint32_t kNoScan = 0x02;
inline constexpr uint32_t kAppendable = 0x08;
inline constexpr uint32_t kNoInterior = 0x10;
inline constexpr uint32_t kStructFinal = 0x20;
static_assert(kFinalize == gcx::kFinalize && kAppendable == gcx::kOfMany &&
              kNoInterior == gcx::kBaseOnly && kNoScan == gcx::kNoScan &&
              (kAppendable | kNoInterior | kStructFinal) == gcx::kHostAttrs);

// From 2.114 a request's bits may also hold n, to ask for an alignment of 2 to the n-1.
inline constexpr uint32_t kAlignmentBits = 0x1f00;

// 0 if every block has it.
constexpr size_t alignment_asked_by(uint32_t bits) {
  const uint32_t n = (bits & kAlignmentBits) >> 8;
  return n > 5 && n <= 23 ? size_t{1} << (n - 1) : 0;
}

struct Stats {
  size_t used_size;
  size_t free_size;
  uint64_t allocated_in_current_thread;
};

// Before 2.085. It returns in registers, where the longer form takes a hidden pointer.
struct ShortStats {
  size_t used_size;
  size_t free_size;
};

// Times are in units of 100 ns.
struct ProfileStats {
  size_t collections;
  int64_t total_collection_time;
  int64_t total_pause_time;
  int64_t max_pause_time;
  int64_t max_collection_time;
};

struct Range {
  void* bottom;
  void* top;
  const TypeInfo* type;
};

// The start of object.TypeInfo_Class, padded to more than any version's size.
struct ClassInfo {
  const void* vtable;
  const void* monitor;
  Slice<const void> initializer;
  String name;
  Slice<const void> methods;
  Slice<const void> interfaces;
  const void* base;
  void (*destructor)(void* object);
  const void* invariant;
  uint16_t flags;
  std::byte rest[150];
};
static_assert(offsetof(ClassInfo, base) == 80 && offsetof(ClassInfo, flags) == 104);

// What slot 0 of an interface's vtable points to.
struct InterfaceInfo {
  const ClassInfo* type;
  Slice<const void> methods;
  size_t offset;  // Of the interface within its object.
};

}  // namespace dgcx::druntime
