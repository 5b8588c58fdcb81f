#include "druntime/d/hooks.h"

#include <new>

#include "druntime/d/allocators.h"
#include "druntime/d/array_types.h"
#include "druntime/d/arrays.h"
#include "druntime/d/gc_object.h"
#include "druntime/d/methods.h"

namespace dgcx::druntime {
namespace {

enum class Fill : uint8_t { kNone, kZeros, kInitializer };

// Each short cut returns null if it has done nothing.

void* new_closure(size_t size) { return gcx::try_allocate(size, 0).base; }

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
  return kFill == Fill::kNone || base == nullptr ? base : std::memcpy(base, initializer, size);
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
  if (kFill == Fill::kInitializer) return std::memcpy(block.base, initializer, size);
  const bool needs_zeros = kFill == Fill::kZeros && block.attrs == kNoScan;
  return needs_zeros ? std::memset(block.base, 0, size) : block.base;
}

// Then no product of a length and a size can overflow.
bool is_modest(size_t length) { return length <= UINT32_MAX; }

template <Fill kFill>
Bytes new_array(const TypeInfo* type, size_t length) {
  const PlainArray array = g_array_types.find(type);
  if (!is_modest(length)) return {};
  const size_t size = length * array.element_size;
  std::byte* data = try_start_array(size, array.attrs, array.element);
  if (kFill == Fill::kZeros && data != nullptr && (array.attrs & kNoScan) != 0)
    std::memset(data, 0, unbounded(size));
  return {length, data};
}

Bytes concatenate(const TypeInfo* type, Bytes first, Bytes second) {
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

// Up to 2.110, a small array that moves gets no room beyond its block's.
[[gnu::noinline]] Bytes move_and_lengthen(PlainArray array, Bytes* slice, size_t more) {
  if (g_runtime.collector_owns_metadata()) return {};
  const auto [length, old] = *slice;
  std::byte* data =
      try_start_array((length + more) * array.element_size, array.attrs, array.element);
  if (data == nullptr) return {};
  copy_bytes(data, old, length * array.element_size);
  return *slice = {length + more, data};
}

Bytes lengthen(PlainArray array, Bytes* slice, size_t more) {
  const auto [length, data] = *slice;
  if (!array || more == 0 || !is_modest(more)) [[unlikely]]
    return {};
  if (!gcx::is_in_heap(data)) return move_and_lengthen(array, slice, more);
  const uint64_t era = gcx::array_era();
  // One that moves keeps its block's attributes, which the runtime must then see to.
  const Block block = length != 0 ? gcx::find_in_use(data, array.attrs, gcx::kAllAttrs) : Block{};
  if (!block) [[unlikely]]
    return {};
  if (!try_to_grow_in(block, {length * array.element_size, data},
                      (length + more) * array.element_size, era))
    return ArrayBlock(block).is_large() ? Bytes{} : move_and_lengthen(array, slice, more);
  slice->length = length + more;
  return {length + more, data};
}

// Only for an array that has room, and that this thread has a note on.
Bytes lengthen_noted(PlainArray array, Bytes* slice, size_t more) {
  if (!array || !is_modest(more)) [[unlikely]]
    return {};
  const auto [length, data] = *slice;
  const auto* note = gcx::recall_array(data);
  if (note == nullptr) return {};
  if (!PlainArrayData{data, note->capacity}.try_to_grow(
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

Bytes set_length(const TypeInfo* type, size_t length, Bytes* slice) {
  const PlainArray array = g_array_types.find(type);
  const size_t before = slice->length;
  const Bytes longer = lengthen(array, slice, less(length, before));
  if (longer.ptr != nullptr)
    std::memset(longer.ptr + before * array.element_size, 0,
                (length - before) * array.element_size);
  return longer;
}

bool is_done(const void* result) { return result != nullptr; }
bool is_done(Bytes result) { return result.ptr != nullptr; }

// A program may choose another collector, or put a proxy in front of this one, at any time.
[[gnu::always_inline]] inline bool is_collector() {
  return *g_runtime.data<const void*>(Symbol::kInstance) == gc_object();
}

enum class Does : uint8_t { kAll, kSome, kSomeArrays };

template <auto kShortCut, Does kDoes, typename = decltype(kShortCut)>
struct Replacement;

template <auto kShortCut, Does kDoes, typename Result, typename First, typename... Rest>
struct Replacement<kShortCut, kDoes, Result (*)(First, Rest...)> {
  static inline void* original = nullptr;

  [[gnu::noinline]] static Result pass_on(First first, Rest... rest) {
    if constexpr (kDoes == Does::kSomeArrays) g_array_types.learn(first);
    return reinterpret_cast<decltype(kShortCut)>(original)(first, rest...);
  }

  [[gnu::flatten, gnu::noinline]] static Result call(First first, Rest... rest) {
    if (!is_collector()) [[unlikely]]
      return pass_on(first, rest...);
    if constexpr (kDoes == Does::kAll) {
      return kShortCut(first, rest...);
    } else {
      const Result result = kShortCut(first, rest...);
      if (is_done(result)) [[likely]]
        return result;
      return pass_on(first, rest...);
    }
  }

  template <auto kQuicker>
  [[gnu::flatten]] static Result call_after(First first, Rest... rest) {
    if (is_collector()) [[likely]] {
      if (const Result result = kQuicker(first, rest...); is_done(result)) [[likely]]
        return result;
    }
    return call(first, rest...);
  }
};

template <auto kShortCut, Does kDoes>
Hook hook(const char* name) {
  using Chosen = Replacement<kShortCut, kDoes>;
  return {name, reinterpret_cast<const void*>(Chosen::call), &Chosen::original};
}

// GCC makes no tail call that returns a struct in memory, and sets up a frame for it. So where the
// ABI lets it, this spells out the result's address.
BlkInfo* qalloc_into(BlkInfo* result, size_t size, uint32_t bits, const TypeInfo* type) {
  if (const Block block = try_allocate_plain(size, bits, type)) [[likely]]
    return new (result) BlkInfo(block);
  auto* any = reinterpret_cast<void (*)()>(gc::qalloc_any);
  return reinterpret_cast<decltype(qalloc_into)*>(any)(result, size, bits, type);
}

// Tries a quicker short cut first, which then needs no frame for the other's sake.
template <auto kQuicker, auto kShortCut>
Hook array_hook(const char* name) {
  using Chosen = Replacement<kShortCut, Does::kSomeArrays>;
  return {name, reinterpret_cast<const void*>(Chosen::template call_after<kQuicker>),
          &Chosen::original};
}

}  // namespace

std::span<const Hook> hooks_for(const Identity& runtime) {
  using enum Does;
  using enum Fill;
  if (!runtime.has_replaceable_hooks()) return {};
  static constinit std::array<Hook, 16> hooks{};
  hooks = {
      // The runtime's own only pass these on to the collector's methods.
      runtime.collector_owns_metadata() ? hook<gc::malloc_with_metadata, kAll>("gc_malloc")
                                        : hook<gc::malloc, kAll>("gc_malloc"),
      kPassesResultAsArgument ? hook<qalloc_into, kAll>("gc_qalloc")
                              : hook<gc::qalloc, kAll>("gc_qalloc"),
      hook<gc::query, kAll>("gc_query"),
      hook<gc::expand_array_used, kAll>("gc_expandArrayUsed"),

      hook<new_closure, kSome>("_d_allocmemory"),
      hook<new_object<kNone>, kSome>("_d_allocclass"),
      hook<new_object<kInitializer>, kSome>("_d_newclass"),
      hook<new_struct<kNone>, kSome>("_d_newitemU"),
      hook<new_struct<kZeros>, kSome>("_d_newitemT"),
      hook<new_struct<kInitializer>, kSome>("_d_newitemiT"),
      hook<new_array<kNone>, kSomeArrays>("_d_newarrayU"),
      hook<new_array<kZeros>, kSomeArrays>("_d_newarrayT"),
      hook<concatenate, kSomeArrays>("_d_arraycatT"),
      array_hook<append_blanks<lengthen_noted>, append_blanks<lengthen>>("_d_arrayappendcTX"),
      array_hook<append_slice<lengthen_noted>, append_slice<lengthen>>("_d_arrayappendT"),
      hook<set_length, kSomeArrays>("_d_arraysetlengthT"),
  };
  return hooks;
}

}  // namespace dgcx::druntime
