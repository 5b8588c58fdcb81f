// The everyday cases of the runtime's hooks. Each returns null if it has done nothing.
#pragma once

#include <new>

#include "base/bytes.h"
#include "druntime/d/allocators.h"
#include "druntime/d/array_types.h"
#include "druntime/d/arrays.h"

namespace dgcx::druntime::short_cut {

enum class Fill : uint8_t { kNone, kZeros, kInitializer };

inline void* new_closure(size_t size) { return gcx::try_allocate(size, 0).base; }

template <Fill kFill>
void* new_object(const ClassInfo* type) {
  constexpr uint16_t kIsCom = 0x1, kHasNoPointers = 0x2, kIsCpp = 0x80, kHasDestructor = 0x100;
  static_assert(kHasNoPointers == kNoScan && kHasDestructor >> 8 == kFinalize);
  const uint32_t flags = type->flags;
  if ((flags & (kIsCom | kIsCpp)) != 0) [[unlikely]]
    return nullptr;
  const auto [size, initializer] = type->initializer;
  std::byte* base =
      gcx::try_allocate(size, (flags & kNoScan) | (flags >> 8 & kFinalize), type).base;
  if (kFill != Fill::kNone && base != nullptr) copy_bytes(base, initializer, size);
  return base;
}

template <Fill kFill>
void* new_struct(const TypeInfo* type) {
  if (!is_struct_type(type)) return nullptr;
  const StructInfo& info = StructInfo::of(type);
  const auto [size, initializer] = info.initializer;
  const uint32_t attrs = info.has_pointers() ? 0 : kNoScan;
  if (kFill == Fill::kInitializer && initializer == nullptr) return nullptr;
  const Block block = info.destructor == nullptr        ? gcx::try_allocate(size, attrs, type)
                      : info.alignment <= gcx::kGranule ? try_allocate_struct(size, attrs, type)
                                                        : Block{};
  if (!block) return nullptr;
  if (kFill == Fill::kInitializer) copy_bytes(block.base, initializer, size);
  if (kFill == Fill::kZeros && block.attrs == kNoScan) zero_bytes(block.base, size);
  return block.base;
}

// Then no product of a length and a size can overflow.
inline bool is_modest(size_t length) { return length <= UINT32_MAX; }

// The value is an element's, or that of its own elements. Null stands for zeros.
inline void fill_with(Bytes value, std::byte* data, size_t size) {
  const auto repeat = [&](size_t step) {
    for (size_t at = 0; at < size; at += step) std::memcpy(data + at, value.ptr, step);
  };
  if (value.ptr == nullptr) {
    zero_bytes(data, size);
  } else if (value.length == 1) {
    std::memset(data, static_cast<int>(*value.ptr), unbounded(size));
  } else if (value.length == sizeof(float)) {
    repeat(sizeof(float));
  } else if (value.length == sizeof(double)) {
    repeat(sizeof(double));
  } else {
    repeat(value.length);
  }
}

template <Fill kFill>
void fill(PlainArray array, std::byte* data, size_t size) {
  fill_with(kFill == Fill::kInitializer ? g_runtime.initializer_of(array.element) : Bytes{}, data,
            size);
}

template <Fill kFill>
Bytes new_array(const TypeInfo* type, size_t length) {
  const PlainArray array = g_array_types.find(type);
  if (!is_modest(length)) return {};
  const size_t size = length * array.element_size;
  std::byte* data = try_start_array(size, array.attrs, array.element);
  const bool is_filled =
      kFill == Fill::kNone || (kFill == Fill::kZeros && (array.attrs & kNoScan) == 0);
  if (data != nullptr && !is_filled) fill<kFill>(array, data, size);
  return {length, data};
}

inline Bytes concatenate(const TypeInfo* type, Bytes first, Bytes second) {
  const PlainArray array = g_array_types.find(type);
  const size_t head = first.length * array.element_size;
  const size_t size = head + second.length * array.element_size;
  const Block block = try_allocate_array_for(size, array.attrs, array.element);
  if (!block) return {};
  copy_bytes(block.base, first.ptr, head);
  copy_bytes(block.base + head, second.ptr, size - head);
  block.base[size] = {};  // Programs pass such strings to C. The length may take its place.
  ArrayBlock(block).start(size);
  return {first.length + second.length, block.base};
}

inline Bytes concatenate_many(const TypeInfo* type, Slice<const Bytes> given) {
  const PlainArray array = g_array_types.find(type);
  const std::span parts(given.ptr, given.length);
  size_t length = 0;
  for (const Bytes& part : parts) length += part.length;
  std::byte* data = try_start_array(length * array.element_size, array.attrs, array.element);
  if (data == nullptr) return {};
  std::byte* end = data;
  for (const Bytes& part : parts) {
    copy_bytes(end, part.ptr, part.length * array.element_size);
    end += part.length * array.element_size;
  }
  return {length, data};
}

// Up to 2.110, a small array that moves gets no room beyond its block's.
[[gnu::noinline]] inline Bytes move_and_lengthen(PlainArray array, Bytes* slice, size_t more) {
  if (g_runtime.collector_owns_metadata()) return {};
  const auto [length, old] = *slice;
  std::byte* data =
      try_start_array((length + more) * array.element_size, array.attrs, array.element);
  if (data == nullptr) return {};
  copy_bytes(data, old, length * array.element_size);
  return *slice = {length + more, data};
}

inline Bytes lengthen(PlainArray array, Bytes* slice, size_t more) {
  const auto [length, data] = *slice;
  if (!array || more == 0 || !is_modest(more)) [[unlikely]]
    return {};
  if (!gcx::is_in_heap(data)) return move_and_lengthen(array, slice, more);
  const uint64_t era = gcx::array_era();
  // One that moves keeps its block's attributes, which the runtime must then see to.
  const Block block = length != 0 ? gcx::find_in_use(data, array.attrs, gcx::kAllAttrs) : Block{};
  if (!block) [[unlikely]]
    return {};
  if (!try_to_resize_in(block, {length * array.element_size, data},
                        (length + more) * array.element_size, era))
    return ArrayBlock(block).is_large() ? Bytes{} : move_and_lengthen(array, slice, more);
  slice->length = length + more;
  return {length + more, data};
}

// Only for an array that has room, and that this thread has a note on.
inline Bytes lengthen_noted(PlainArray array, Bytes* slice, size_t more) {
  if (!array || !is_modest(more)) [[unlikely]]
    return {};
  const auto [length, data] = *slice;
  const auto* note = gcx::recall_array(data);
  if (note == nullptr) return {};
  if (!PlainArrayData{data, note->capacity}.try_to_resize(
          length * array.element_size, (length + more) * array.element_size)) [[unlikely]]
    return {};
  slice->length = length + more;
  return {length + more, data};
}

template <auto kLengthen>
Bytes append_blanks(const TypeInfo* type, Bytes* slice, size_t more) {
  return kLengthen(g_array_types.find(type), slice, more);
}

template <auto kLengthen>
Bytes append_slice(const TypeInfo* type, Bytes* slice, Bytes more) {
  const PlainArray array = g_array_types.find(type);
  const size_t end = slice->length * array.element_size;
  const Bytes longer = kLengthen(array, slice, more.length);
  if (longer.ptr != nullptr)
    copy_bytes(longer.ptr + end, more.ptr, more.length * array.element_size);
  return longer;
}

template <Fill kFill>
Bytes set_length(const TypeInfo* type, size_t length, Bytes* slice) {
  const PlainArray array = g_array_types.find(type);
  const size_t before = slice->length;
  const Bytes longer = lengthen(array, slice, less(length, before));
  if (longer.ptr != nullptr)
    fill<kFill>(array, longer.ptr + before * array.element_size,
                (length - before) * array.element_size);
  return longer;
}

// GCC makes no tail call that returns a struct in memory, and sets up a frame for it. So where the
// ABI lets it, this spells out the result's address.
inline BlkInfo* qalloc_into(BlkInfo* result, size_t size, uint32_t bits, const TypeInfo* type) {
  if (const Block block = try_allocate_plain(size, bits, type)) [[likely]]
    return new (result) BlkInfo(block);
  auto* any = reinterpret_cast<void (*)()>(gc::qalloc_any);
  return reinterpret_cast<decltype(qalloc_into)*>(any)(result, size, bits, type);
}

}  // namespace dgcx::druntime::short_cut
