#include "druntime/d/arrays.h"

#include "druntime/d/block_layout.h"
#include "gcx/collector.h"
#include "gcx/fast_path.h"

namespace dgcx::druntime::gc {
namespace {

bool is_array(const Block& block) { return (block.attrs & kAppendable) != 0; }

// The block of a slice that is not empty, if it is an array's and has no TypeInfo.
[[gnu::always_inline]] inline Block find_plain_array(Bytes slice) {
  return slice.length != 0 ? gcx::find_in_use(slice.ptr, kAppendable, kAppendable | kStructFinal)
                           : Block{};
}

// Returns the array's capacity from `slice` on, having grown its block if that was less than
// `wanted`. Or 0, if the slice does not end where the array does, or the block cannot grow.
size_t capacity_for(const Block& block, Bytes slice, size_t wanted) {
  const ArrayBlock array(block);
  const size_t offset = slice.ptr - array.data();
  if (offset > array.capacity() || array.used() != offset + slice.length) return 0;
  const size_t room = array.capacity() - offset;
  if (wanted <= room) return room;
  // A queue that is sliced off at the front would drag all that it has ever held along.
  if (block.size <= gcx::kMaxClassSize || offset > slice.length) return 0;
  const size_t new_size = gcx::extend(block.base, wanted - room, wanted - room);
  return new_size == 0 ? 0 : room + new_size - block.size;
}

[[gnu::noinline]] bool grow_and_expand(Bytes slice, size_t new_used, bool atomic) {
  const Block block = gcx::find(slice.ptr);
  if (capacity_for(block, slice, new_used) == 0) return false;
  const ArrayBlock array(block);
  const size_t offset = slice.ptr - array.data();
  return array.replace_used(offset + slice.length, offset + new_used, atomic);
}

[[gnu::noinline, gnu::flatten]] bool shrink_any_array(Bytes slice, size_t existing_used,
                                                      bool atomic) {
  const Block block = gcx::find(slice.ptr);
  if (!is_array(block) || existing_used < slice.length) return false;
  const ArrayBlock array(block);
  const size_t offset = slice.ptr - array.data();
  return offset <= array.capacity() &&
         array.replace_used(offset + existing_used, offset + slice.length, atomic);
}

}  // namespace

Bytes get_array_used(void* address, bool /*atomic*/) {
  const Block block = gcx::find(address);
  if (!is_array(block)) return {};
  return {ArrayBlock(block).used(), ArrayBlock(block).data()};
}

[[gnu::flatten]] bool expand_any_array(Bytes slice, size_t new_used, bool atomic) {
  const Block block = gcx::find(slice.ptr);
  if (!is_array(block) || new_used < slice.length) return false;
  const ArrayBlock array(block);
  const size_t offset = slice.ptr - array.data();
  if (offset > array.capacity()) return false;
  if (new_used > array.capacity() - offset)
    return block.size > gcx::kMaxClassSize && grow_and_expand(slice, new_used, atomic);
  return array.replace_used(offset + slice.length, offset + new_used, atomic);
}

bool expand_unnoted_array(Bytes slice, size_t new_used) {
  if (!gcx::is_in_heap(slice.ptr)) return false;
  const uint64_t era = gcx::array_era();
  if (const Block block = find_plain_array(slice)) [[likely]] {
    if (try_to_resize_in(block, slice, new_used, era)) return true;
    if (!ArrayBlock(block).is_large()) return false;
  }
  return expand_any_array(slice, new_used, false);
}

size_t reserve_array_capacity(Bytes slice, size_t request, bool /*atomic*/) {
  const Block block = gcx::find(slice.ptr);
  return is_array(block) ? capacity_for(block, slice, request) : 0;
}

// The runtime calls this whenever an array has moved, and the next append is seldom far off.
bool shrink_array_used(Bytes slice, size_t existing_used, bool atomic) {
  const uint64_t era = gcx::array_era();
  const Block block = atomic || existing_used < slice.length ? Block{} : find_plain_array(slice);
  return (block && try_to_resize_in(block, {existing_used, slice.ptr}, slice.length, era)) ||
         shrink_any_array(slice, existing_used, atomic);
}

}  // namespace dgcx::druntime::gc
