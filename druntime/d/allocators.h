// The allocating methods of the GC interface. They are inline so that each entry in the vtable
// holds a plain request's whole path: a table lookup, a TLS load and the clearing of a bit.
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

// An array's block of at most 2048 bytes for this much data, with any used length. The type has no
// destructor, and needs no special alignment. None if that takes more than the fast path.
[[gnu::always_inline]] inline Block try_allocate_array_for(size_t size, uint32_t attrs,
                                                           const TypeInfo* type) {
  return gcx::try_allocate(size, attrs, type, kArrayWindowFor);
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

// For a request with no bit that asks for metadata, or that has to be dropped.
[[gnu::always_inline]] inline Block try_allocate_plain(size_t size, uint32_t bits,
                                                       const TypeInfo* type) {
  if ((bits & ~(kNoScan | gcx::kBaseOnly)) != 0) [[unlikely]]
    return {};
  return gcx::try_allocate_at_once(size, bits, type);
}

namespace gc {

// Each method has only that inline. Its counterpart here serves any request.
BlkInfo qalloc_any(size_t size, uint32_t bits, const TypeInfo* type);
void* malloc_any(size_t size, uint32_t bits, const TypeInfo* type);
void* malloc_any_with_metadata(size_t size, uint32_t bits, const TypeInfo* type);

BlkInfo qalloc_slowly(size_t size, uint32_t attrs, const TypeInfo* type);

[[gnu::always_inline]] inline BlkInfo qalloc(size_t size, uint32_t bits, const TypeInfo* type) {
  if (const Block block = try_allocate_plain(size, bits, type)) [[likely]]
    return block;
  return qalloc_any(size, bits, type);
}

// Up to 2.110.
void* calloc(size_t size, uint32_t bits, const TypeInfo* type);

[[gnu::always_inline]] inline void* malloc(size_t size, uint32_t bits, const TypeInfo* type) {
  if (std::byte* base = try_allocate_plain(size, bits, type).base) [[likely]]
    return base;
  return malloc_any(size, bits, type);
}

// From 2.111, where a struct is known by its TypeInfo and not by the caller's bits.
void* calloc_with_metadata(size_t size, uint32_t bits, const TypeInfo* type);

[[gnu::always_inline]] inline void* malloc_with_metadata(size_t size, uint32_t bits,
                                                         const TypeInfo* type) {
  if (std::byte* base = try_allocate_plain(size, bits, type).base) [[likely]]
    return base;
  return malloc_any_with_metadata(size, bits, type);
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
