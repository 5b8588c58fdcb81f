#include "druntime/d/allocators.h"

#include "gcx/alloc/blocks.h"

namespace dgcx::druntime {
namespace {

using gcx::Contents;

constinit std::atomic<bool> g_has_former_arrays{false};

// A single struct's TypeInfo is in the block's last word.
bool may_grow(const Block& block) {
  return (block.attrs & (kStructFinal | kAppendable)) != kStructFinal;
}

// The bytes at a block's end that are not the program's.
size_t trailing_metadata(const Block& block) {
  if ((block.attrs & kAppendable) == 0) return type_info_size(block.attrs);
  const ArrayBlock array(block);
  return block.end() - (array.data() + array.capacity());
}

// What to ask the collector for, which aligns a block as far as its request allows.
size_t request_for(size_t size, uint32_t attrs, size_t alignment) {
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
Block allocate_block(size_t size, uint32_t attrs, Contents contents, size_t alignment = 0) {
  if (size == 0) return {};
  alignment = std::max(alignment, alignment_asked_by(attrs));
  attrs &= gcx::kAllAttrs;
  const Block block = alignment > gcx::kPageSize
                          ? gcx::allocate_aligned(size, alignment, attrs, contents)
                          : gcx::allocate(request_for(size, attrs, alignment), attrs, contents);
  if (!block) {
    throw_out_of_memory();
  } else if ((attrs & kAppendable) != 0) {
    ArrayBlock(block).start(0);
  }
  return block;
}

[[gnu::noinline]] void* allocate_plain(size_t size, uint32_t attrs, Contents contents) {
  return allocate_block(size, attrs, contents).base;
}

[[gnu::noinline]] BlkInfo allocate_described(size_t size, uint32_t attrs, const TypeInfo* type) {
  size_t alignment = g_runtime.alignment_of(type, attrs);
  // Some runtimes name no type for a single struct. Go by its size, as far as vectors need.
  if (type == nullptr && (attrs & (kStructFinal | kAppendable)) == kStructFinal)
    alignment = size_t{1} << std::countr_zero((size - kWordSize) | kCacheLineSize);
  return allocate_block(size, attrs, Contents::kAny, alignment);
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
  const Block block = allocate_block(padded < size ? SIZE_MAX : padded, attrs, contents, alignment);
  std::byte* data = block.base;
  if ((attrs & kAppendable) != 0) {
    ArrayBlock(block).start(size, gap);
    data = ArrayBlock(block).data();
  }
  if ((attrs & kStructFinal) != 0) type_info_of(block) = type;
  return data;
}

}  // namespace

void* allocate_with_metadata(size_t size, uint32_t attrs, const TypeInfo* type, Contents contents) {
  return gcx::on_clean_stack<allocate_padded>(size, attrs, type, contents);
}

gcx::Reuse reuse_of(const Block& block) {
  const bool may_be_cached = !g_runtime.collector_owns_metadata() &&
                             ((block.attrs & kAppendable) != 0 || g_has_former_arrays);
  return may_be_cached ? gcx::Reuse::kAfterNextPause : gcx::Reuse::kAtOnce;
}

void note_former_array() { g_has_former_arrays = true; }

namespace gc {

BlkInfo qalloc_slowly(size_t size, uint32_t attrs, const TypeInfo* type) {
  return gcx::on_clean_stack<allocate_described>(size, attrs, type);
}

void* malloc_slowly(size_t size, uint32_t attrs) {
  return gcx::on_clean_stack<allocate_plain>(size, attrs, Contents::kAny);
}

void* calloc(size_t size, uint32_t bits, const TypeInfo* /*type*/) {
  return gcx::on_clean_stack<allocate_plain>(size, bits & gcx::kAllAttrs, Contents::kZeroed);
}

void* calloc_with_metadata(size_t size, uint32_t bits, const TypeInfo* type) {
  return allocate_with_metadata(size, bits & kRequestBits & ~kStructFinal, type, Contents::kZeroed);
}

void* realloc(void* base, size_t size, uint32_t bits, const TypeInfo* /*type*/) {
  // A move would leave these blocks' metadata behind.
  const uint32_t unmovable =
      g_runtime.collector_owns_metadata() ? kAppendable | kFinalize | kStructFinal : 0;
  if ((bits & unmovable & ~kStructFinal) != 0) throw_invalid_memory_operation();
  const uint32_t attrs = bits & gcx::kAllAttrs & ~unmovable;
  const uint32_t alignment = g_runtime.may_ask_for_alignment() ? bits & kAlignmentBits : 0;
  if (base == nullptr) return malloc_slowly(size, attrs | alignment);
  const Block old = gcx::find_at(base);
  if (!old || size == 0) {
    free(base);
    return nullptr;
  }
  if ((size <= old.size || may_grow(old)) && gcx::resize_in_place(old, size)) {
    if (bits != 0) {
      if ((old.attrs & ~attrs & kAppendable) != 0) note_former_array();
      gcx::change_attrs(base, attrs, ~attrs);
    }
    const Block resized = gcx::find_at(base);
    if ((resized.attrs & kNoScan) == 0) gcx::clear_past(resized, size, trailing_metadata(resized));
    return base;
  }
  void* moved = malloc_slowly(size, (bits != 0 ? attrs : old.attrs & ~unmovable) | alignment);
  if (moved == nullptr) return nullptr;
  std::memcpy(moved, base, std::min(size, old.size));
  free(base);
  return moved;
}

size_t extend(void* address, size_t least, size_t most, const TypeInfo* /*type*/) {
  // Stock goes by the page, so that a large array's own pointer serves.
  constexpr ptrdiff_t kStockPage = 4 * kKiB;
  const Block block = gcx::find(address);
  if (!block || static_cast<std::byte*>(address) - block.base >= kStockPage || !may_grow(block))
    return 0;
  return gcx::extend(block.base, least, most);
}

void free(void* base) {
  const Block block = gcx::find_at(base);
  if (block) gcx::free(base, reuse_of(block));
}

}  // namespace gc
}  // namespace dgcx::druntime
