// Front door, 5 of 5: the operations that front ends must have inline. None takes a lock.
#pragma once

#include "base/stack.h"
#include "gcx/process/parts.h"

namespace dgcx::gcx {

// A load of TLS and the clearing of a bit. The block's base is null if that is not enough, and
// allocate() must then do the work. `attrs` must be within kAllAttrs.
[[gnu::always_inline]] inline Block try_allocate_at(uint32_t place, Attrs attrs, const void* type) {
  Window* window = t_cache.window_at(place);
  if (window == nullptr) return {};
  return window->take(
      attrs,
      type, [=]() __attribute__((always_inline)) { return t_cache.tag_memo().find(type, attrs); });
}

// Likewise, for an everyday size.
[[gnu::always_inline]] inline Block try_allocate(size_t size, Attrs attrs,
                                                 const void* type = nullptr,
                                                 const WindowTable& windows = kWindowOf) {
  if (size > WindowTable::kMaxSize) [[unlikely]]
    return {};
  return try_allocate_at(windows.place_of(size, attrs), attrs, type);
}

// Likewise, but it asks no memo for a tag, and so leaves its caller's arguments in their registers.
[[gnu::always_inline]] inline Block try_allocate_at_once(size_t size, Attrs attrs,
                                                         const void* type) {
  if (size > WindowTable::kMaxSize) [[unlikely]]
    return {};
  Window* window = t_cache.window_at(kWindowOf.place_of(size, attrs));
  if (window == nullptr) return {};
  return window->take(attrs, type, [] { return UINT64_MAX; });
}

// Likewise, for any request.
[[gnu::always_inline]] inline Block try_allocate(const Request& request) {
  const bool is_plain = ClassTable::covers(request.size) && request.alignment <= kPageSize &&
                        (request.contents == Contents::kAny || ThreadCache::zeroes(request.attrs));
  return is_plain ? try_allocate_at(window_place(kClassOf[request.size], request.attrs),
                                    request.attrs, request.type)
                  : Block{};
}

// This thread's note on the array whose data starts here, if its block is still as it was.
[[gnu::always_inline]] inline const ArrayMemo::Entry* recall_array(const std::byte* data) {
  const ArrayMemo::Entry* note = t_cache.note_on(data);
  if (note == nullptr || note->data != data || note->era != g_parts.heap.array_era().now())
      [[unlikely]]
    return nullptr;
  if (data == nullptr) __builtin_unreachable();
  return note;
}

// For a block with kOfMany. The era must have been read before the block was found.
inline uint64_t array_era() { return g_parts.heap.array_era().now(); }
[[gnu::always_inline]] inline void note_array(const ArrayMemo::Entry& array) {
  if (ArrayMemo::Entry* note = t_cache.note_on(array.data)) *note = array;
}

// Calls a front end's slow path, which must not be inlined. Its frames would lie over those that
// returned the last large block, and a collection would then keep that beside its successor.
template <auto kSlowPath, typename... Arguments>
[[gnu::noinline]] auto on_clean_stack(size_t size, Arguments... arguments) {
  if (size > kMaxClassSize) scrub_dead_frames<kKiB>();
  return kSlowPath(size, arguments...);
}

// Rule "exact answers". The block that holds this address, or none.
[[gnu::always_inline]] inline Block find(const void* address) {
  return find_in(g_parts.heap, address);
}

// As find(), for a pointer to data that the caller is using. Such a block is neither dead nor still
// in a window, which spares most of the work. It is found only if `attrs`, which must not be 0, are
// all that it has of `among`. A doomed one is not found.
[[gnu::always_inline]] inline Block find_in_use(const void* data, Attrs attrs, Attrs among) {
  const SpanTable& spans = g_parts.heap.spans();
  if (!spans.map().covers(address_of(data))) return {};
  const Slot slot = spans.map().slot_at(address_of(data));
  // A free slot has no attributes.
  if ((State::load(slot.state).bits() & (among | State::kDoomed)) != attrs) [[unlikely]]
    return {};
  if (slot.base == nullptr) __builtin_unreachable();
  return {slot.base, slot.size != 0 ? slot.size : spans.large_block_size(slot.base), attrs};
}

// As find(), but only for the address at which a block starts.
inline Block find_at(const void* base) { return if_at(base, find(base)); }

// As those, for a program's own question. Weak references are built on the answer coming only after
// the finalizers of all that has been found dead.
[[gnu::always_inline]] inline Block query(const void* address) {
  g_parts.finalizers.await();
  return find(address);
}

inline Block query_at(const void* base) { return if_at(base, query(base)); }

// Whether or not a block is there.
inline bool is_in_heap(const void* address) {
  return g_parts.heap.spans().map().covers(address_of(address));
}

// Since the last collection, in whole spans.
inline size_t grown_bytes() { return g_parts.heap.grown_bytes(); }

// For tables with an entry for each block: a small number that no other block has at the same time.
inline size_t slot_number_of(const Block& block) {
  return g_parts.heap.spans().state_index_of(block.base);
}

}  // namespace dgcx::gcx
