#include "druntime/d/allocators.h"

#include "druntime/common/realloc.h"
#include "druntime/d/array_cache.h"
#include "gcx/collector.h"

namespace dgcx::druntime {
namespace {

using gcx::Contents;

// A single struct's TypeInfo is in the block's last word.
bool may_grow(const Block& block) {
  return (block.attrs & (kStructFinal | kAppendable)) != kStructFinal;
}

// Up to 2.110 the runtime grows an array's block without saying how much of it the slice still
// uses. A queue that is sliced off at the front would drag all that it has ever held along, so such
// a block has to move once it has doubled. But an append asks for spare room in proportion to its
// slice, which shows when that is not needed.
bool may_be_mostly_sliced_off(const Block& block, size_t least, size_t most) {
  return (block.attrs & kAppendable) != 0 && !g_runtime.collector_owns_metadata() &&
         block.size >= kMiB && block.size / 2 >= gcx::first_size_of(block) &&
         less(most, least) < block.size / 6;
}

// The bytes at a block's end that are not the program's.
size_t trailing_metadata(const Block& block) {
  if ((block.attrs & kAppendable) == 0) return type_info_size(block.attrs);
  const ArrayBlock array(block);
  return block.end() - (array.data() + array.capacity());
}

// The collector aligns a block as far as its size allows.
[[gnu::always_inline]] inline size_t size_to_ask_for(size_t size, uint32_t attrs,
                                                     size_t alignment) {
  if (!gcx::ClassTable::covers(size)) return size;
  const auto in_class = [&](size_t bytes) {
    return (attrs & kAppendable) != 0 ? gcx::kClassSizes[kArrayClassOf[bytes]] : bytes;
  };
  size = in_class(size);
  while (alignment > gcx::kGranule && size % alignment != 0)
    size = in_class(round_up(size, alignment));
  return size;
}

// A block with the used length 0 if it is an array. Empty for size 0. Throws without memory.
[[gnu::always_inline]] inline Block allocate_block(gcx::Request request) {
  if (request.size == 0) return {};
  request.alignment = std::max(request.alignment, alignment_asked_by(request.attrs));
  request.attrs &= gcx::kAllAttrs;
  if (request.alignment <= gcx::kPageSize)
    request.size = size_to_ask_for(request.size, request.attrs, request.alignment);
  // The inline paths leave many shapes to this one, so the window may not be empty.
  Block block = gcx::try_allocate(request);
  if (!block) block = gcx::allocate(request);
  if (!block) {
    throw_out_of_memory();
  } else if ((request.attrs & kAppendable) != 0) {
    ArrayBlock(block).start(0);
  }
  return block;
}

[[gnu::noinline]] void* allocate_plain(size_t size, uint32_t attrs, const TypeInfo* type,
                                       Contents contents) {
  return allocate_block({size, attrs, contents, 0, size, type}).base;
}

[[gnu::noinline]] BlkInfo allocate_described(size_t size, uint32_t attrs, const TypeInfo* type) {
  size_t alignment = may_hold_overaligned(size, attrs) ? g_runtime.alignment_of(type, attrs) : 0;
  // Some runtimes name no type for a single struct. Go by its size, as far as vectors need.
  if (type == nullptr && (attrs & (kStructFinal | kAppendable)) == kStructFinal)
    alignment = size_t{1} << std::countr_zero((size - kWordSize) | kCacheLineSize);
  return allocate_block({size, attrs, Contents::kAny, alignment, size, type});
}

[[gnu::noinline]] void* allocate_padded(size_t size, uint32_t attrs, const TypeInfo* type,
                                        Contents contents) {
  if (size == 0) return nullptr;
  if ((attrs & kFinalize) != 0 && is_struct_type(type)) attrs |= kStructFinal;
  const size_t asked = alignment_asked_by(attrs);
  // A block is at least as large as its alignment, and that decides where an array's length goes.
  const size_t metadata = metadata_size(asked > kMaxMediumArrayBlock ? asked : size, attrs);
  const size_t alignment = std::max(
      asked, metadata != 0 && may_be_overaligned(size) ? g_runtime.alignment_of(type, attrs) : 0);
  const size_t gap = metadata > kLargeArrayPrefix ? less(alignment, kLargeArrayPrefix) : 0;
  const size_t padded = size + metadata + gap;
  const Block block =
      allocate_block({padded < size ? SIZE_MAX : padded, attrs, contents, alignment, size, type});
  std::byte* data = block.base;
  if ((attrs & kAppendable) != 0) {
    ArrayBlock(block).start(size, gap);
    data = ArrayBlock(block).data();
    if (gap != 0) gcx::forget_layout(block.base);
  }
  if ((attrs & kStructFinal) != 0) type_info_of(block) = type;
  return data;
}

void* malloc_slowly(size_t size, uint32_t attrs, const TypeInfo* type) {
  return gcx::on_clean_stack<allocate_plain>(size, attrs, type, Contents::kAny);
}

}  // namespace

void* allocate_with_metadata(size_t size, uint32_t attrs, const TypeInfo* type, Contents contents) {
  // A small array whose size alone left its alignment in doubt. That is too common for the long
  // way.
  if ((attrs & ~kNoScan) == kAppendable && contents == Contents::kAny &&
      size < kMaxMediumArrayBlock && g_runtime.alignment_of(type, attrs) <= gcx::kGranule) {
    if (std::byte* data = try_start_array(size, attrs, type)) return data;
  }
  return gcx::on_clean_stack<allocate_padded>(size, attrs, type, contents);
}

namespace gc {

BlkInfo qalloc_slowly(size_t size, uint32_t attrs, const TypeInfo* type) {
  return gcx::on_clean_stack<allocate_described>(size, attrs, type);
}

BlkInfo qalloc_any(size_t size, uint32_t bits, const TypeInfo* type) {
  const uint32_t attrs = bits & gcx::kAllAttrs;
  if (may_hold_overaligned(size, attrs)) [[unlikely]]
    return qalloc_slowly(size, attrs, type);
  if ((attrs & kAppendable) == 0) {
    if (const Block block = gcx::try_allocate(size, attrs, type)) [[likely]]
      return block;
  } else if (const Block block = gcx::try_allocate(size, attrs, type, kArrayWindowOf)) [[likely]] {
    // The used length is in these bytes, unless the block is finalizable and so zero already.
    std::memset(block.end() - sizeof(uint16_t), 0, sizeof(uint16_t));
    return block;
  }
  return qalloc_slowly(size, attrs, type);
}

void* malloc_any(size_t size, uint32_t bits, const TypeInfo* type) {
  const uint32_t attrs = bits & gcx::kAllAttrs;
  if ((attrs & kAppendable) == 0) [[likely]] {
    if (std::byte* base = gcx::try_allocate(size, attrs, type).base) [[likely]]
      return base;
  }
  return malloc_slowly(size, attrs, type);
}

void* malloc_any_with_metadata(size_t size, uint32_t bits, const TypeInfo* type) {
  const uint32_t attrs = bits & gcx::kAllAttrs & ~kStructFinal;
  std::byte* base = nullptr;
  if ((attrs & (kFinalize | kAppendable)) == kAppendable) [[likely]] {
    if (!may_be_overaligned(size)) base = try_start_array(size, attrs, type);
  } else if ((attrs & kAppendable) == 0) {
    if ((attrs & kFinalize) == 0 || !is_struct_type(type)) {
      base = gcx::try_allocate(size, attrs, type).base;
    } else if (StructInfo::of(type).alignment <= gcx::kGranule) {
      base = try_allocate_struct(size, attrs, type).base;
    }
  }
  if (base != nullptr) [[likely]]
    return base;
  if ((attrs & (kFinalize | kAppendable)) == 0) return malloc_slowly(size, attrs, type);
  return allocate_with_metadata(size, attrs, type, Contents::kAny);
}

void* calloc(size_t size, uint32_t bits, const TypeInfo* type) {
  return gcx::on_clean_stack<allocate_plain>(size, bits & gcx::kAllAttrs, type, Contents::kZeroed);
}

void* calloc_with_metadata(size_t size, uint32_t bits, const TypeInfo* type) {
  return allocate_with_metadata(size, bits & kRequestBits & ~kStructFinal, type, Contents::kZeroed);
}

void* realloc(void* base, size_t size, uint32_t bits, const TypeInfo* type) {
  // A move would leave these blocks' metadata behind.
  const uint32_t unmovable =
      g_runtime.collector_owns_metadata() ? kAppendable | kFinalize | kStructFinal : 0;
  if ((bits & unmovable & ~kStructFinal) != 0) throw_invalid_memory_operation();
  const uint32_t attrs = bits & gcx::kAllAttrs & ~unmovable;
  const uint32_t alignment = g_runtime.may_ask_for_alignment() ? bits & kAlignmentBits : 0;
  if (base == nullptr) return malloc_slowly(size, attrs | alignment, type);
  const Block old = gcx::find_at(base);
  if (!old || size == 0) {
    free(base);
    return nullptr;
  }
  const uint32_t in_place = bits != 0 ? attrs : old.attrs;
  void* result = reallocate(old, {size, in_place, may_grow(old), trailing_metadata}, [&] {
    return malloc_slowly(size, (in_place & ~unmovable) | alignment, type);
  });
  if (result == base && (old.attrs & ~in_place & kAppendable) != 0) note_former_array();
  if (result != base && result != nullptr) free(base);
  return result;
}

size_t extend(void* address, size_t least, size_t most, const TypeInfo* /*type*/) {
  // Stock goes by the page, so that a large array's own pointer serves.
  constexpr ptrdiff_t kStockPage = 4 * kKiB;
  const Block block = gcx::find(address);
  if (!block || static_cast<std::byte*>(address) - block.base >= kStockPage || !may_grow(block) ||
      may_be_mostly_sliced_off(block, least, most)) {
    return 0;
  }
  return gcx::extend(block.base, least, most);
}

void free(void* base) {
  const Block block = gcx::find_at(base);
  if (block) gcx::free(base, reuse_of(block));
}

}  // namespace gc
}  // namespace dgcx::druntime
