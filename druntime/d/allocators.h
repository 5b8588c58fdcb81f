// The allocating methods of the GC interface. They are inline so that each entry in the vtable
// holds the whole fast path: a table lookup, a TLS load and the clearing of a bit.
#pragma once

#include "druntime/d/block_layout.h"
#include "druntime/d/type_info.h"
#include "gcx/fast_path.h"

namespace dgcx::druntime {

// What the slow paths take as `attrs`.
inline constexpr uint32_t kRequestBits = gcx::kAllAttrs | kAlignmentBits;

// From 2.111: pads the request, stores the metadata, and returns where the data starts.
void* allocate_with_metadata(size_t size, uint32_t attrs, const TypeInfo* type,
                             gcx::Contents contents);

// An array's block of at most 2048 bytes, with any used length. Its base is null if that takes more
// than the fast path.
[[gnu::always_inline]] inline Block try_allocate_array(size_t size, uint32_t attrs,
                                                       const TypeInfo* type) {
  if (size - 1 >= kMaxMediumArrayBlock) [[unlikely]]
    return {};
  return gcx::try_allocate_in(kArrayClassOf[size], attrs, type);
}

// Likewise for this much data, of a type with no destructor that needs no special alignment.
[[gnu::always_inline]] inline Block try_allocate_array_for(size_t size, uint32_t attrs,
                                                           const TypeInfo* type) {
  if (size - 1 >= kMaxMediumArrayBlock - sizeof(uint16_t)) [[unlikely]]
    return {};
  return gcx::try_allocate_in(kArrayClassOf[size + (size < kMaxSmallArrayBlock ? 1 : 2)], attrs,
                              type);
}

// As that, with the used length set.
[[gnu::always_inline]] inline std::byte* try_start_array(size_t size, uint32_t attrs,
                                                         const TypeInfo* type) {
  const Block block = try_allocate_array_for(size, attrs, type);
  if (block) [[likely]]
    ArrayBlock(block).start_plain(size);
  return block.base;
}

// One with a destructor, that needs no special alignment.
[[gnu::always_inline]] inline Block try_allocate_struct(size_t size, uint32_t attrs,
                                                        const TypeInfo* type) {
  const Block block =
      size < kMaxMediumArrayBlock
          ? gcx::try_allocate(size + kWordSize, attrs | kFinalize | kStructFinal, type)
          : Block{};
  if (block) [[likely]]
    *reinterpret_cast<const TypeInfo**>(block.end() - kWordSize) = type;
  return block;
}

namespace gc {

BlkInfo qalloc_slowly(size_t size, uint32_t attrs, const TypeInfo* type);

[[gnu::always_inline]] inline BlkInfo qalloc(size_t size, uint32_t bits, const TypeInfo* type) {
  const uint32_t attrs = bits & gcx::kAllAttrs;
  const bool has_metadata = (attrs & (kAppendable | kStructFinal)) != 0;
  if (has_metadata && may_hold_overaligned(size, attrs)) [[unlikely]]
    return qalloc_slowly(size, attrs, type);
  if (!has_metadata || (attrs & kAppendable) == 0) {
    if (const Block block = gcx::try_allocate(size, attrs, type)) [[likely]]
      return block;
  } else if (const Block block = try_allocate_array(size, attrs, type)) [[likely]] {
    // The used length is in these bytes, unless the block is finalizable and so zero already.
    std::memset(block.end() - sizeof(uint16_t), 0, sizeof(uint16_t));
    return block;
  }
  return qalloc_slowly(size, attrs, type);
}

// Up to 2.110.
void* malloc_slowly(size_t size, uint32_t attrs, const TypeInfo* type);
void* calloc(size_t size, uint32_t bits, const TypeInfo* type);

[[gnu::always_inline]] inline void* malloc(size_t size, uint32_t bits, const TypeInfo* type) {
  const uint32_t attrs = bits & gcx::kAllAttrs;
  if ((attrs & kAppendable) == 0) [[likely]] {
    if (std::byte* base = gcx::try_allocate(size, attrs, type).base) [[likely]]
      return base;
  }
  return malloc_slowly(size, attrs, type);
}

// From 2.111, where a struct is known by its TypeInfo and not by the caller's bits.
void* calloc_with_metadata(size_t size, uint32_t bits, const TypeInfo* type);

[[gnu::always_inline]] inline void* malloc_with_metadata(size_t size, uint32_t bits,
                                                         const TypeInfo* type) {
  const uint32_t attrs = bits & gcx::kAllAttrs & ~kStructFinal;
  std::byte* base = nullptr;
  if ((attrs & (kFinalize | kAppendable)) == 0) [[likely]] {
    base = gcx::try_allocate(size, attrs, type).base;
  } else if ((attrs & kFinalize) == 0) {
    if (!may_be_overaligned(size)) base = try_start_array(size, attrs, type);
  } else if ((attrs & kAppendable) == 0) {
    if (!is_struct_type(type)) {
      base = gcx::try_allocate(size, attrs, type).base;
    } else if (StructInfo::of(type).alignment <= gcx::kGranule) {
      base = try_allocate_struct(size, attrs, type).base;
    }
  }
  if (base != nullptr) [[likely]]
    return base;
  return allocate_with_metadata(size, attrs, type, gcx::Contents::kAny);
}

// From 2.113.
[[gnu::always_inline]] inline void* aligning_malloc(size_t size, uint32_t bits,
                                                    const TypeInfo* type) {
  if (alignment_asked_by(bits) == 0) [[likely]]
    return malloc_with_metadata(size, bits, type);
  return allocate_with_metadata(size, bits & kRequestBits & ~kStructFinal, type,
                                gcx::Contents::kAny);
}

[[gnu::always_inline]] inline BlkInfo aligning_qalloc(size_t size, uint32_t bits,
                                                      const TypeInfo* type) {
  if (alignment_asked_by(bits) == 0) [[likely]]
    return qalloc(size, bits, type);
  return qalloc_slowly(size, bits & kRequestBits, type);
}

void* realloc(void* base, size_t size, uint32_t bits, const TypeInfo* type);
size_t extend(void* address, size_t least, size_t most, const TypeInfo* type);
void free(void* base);

}  // namespace gc
}  // namespace dgcx::druntime
