// Only the bitmaps of structs and classes describe their blocks. That of void says that there are
// no pointers, and a class's describes an object even where a block holds references to it.

#include "druntime/d/pointer_maps.h"

#include "druntime/d/block_layout.h"
#include "druntime/d/type_info.h"

namespace dgcx::druntime {
namespace {

constexpr size_t kClassBitmapField = 144;
constexpr uint64_t kMonitorBit = 2;  // The bitmap leaves it out, but it may point to a Mutex.

// The field is 0, 1, or points to the type's size and then a bit for each word.
gcx::PointerMap read_bitmap(const TypeInfo* type, size_t field, size_t size) {
  const auto* bitmap = field_of<const uint64_t*>(type, field);
  if (address_of(bitmap) <= 1 || bitmap[0] != size) return {};
  return {.words = size / kWordSize, .bits = bitmap + 1};
}

gcx::PointerMap of_struct(const TypeInfo* type) {
  const StructInfo& info = StructInfo::of(type);
  // A packed struct's bits can stand for the wrong words.
  if (info.initializer.length % kWordSize != 0 || info.alignment % kWordSize != 0) return {};
  return read_bitmap(type, class_of(type).initializer.length - kWordSize, info.initializer.length);
}

}  // namespace

gcx::PointerMap pointer_map_of(const TypeInfo* type, uint32_t attrs) {
  if (type == nullptr || !g_runtime.has_registry()) return {};
  if ((attrs & kAppendable) == 0) {
    if (kind_of(type) != "Class")
      return kind_of(type) == "Struct" ? of_struct(type) : gcx::PointerMap{};
    gcx::PointerMap map =
        read_bitmap(type, kClassBitmapField, field_of<ClassInfo>(type, 0).initializer.length);
    map.more_bits = kMonitorBit;
    return map;
  }
  while (kind_of(type) == "StaticArray") type = inner_type(type);
  // No bitmap covers an array's own word for its TypeInfo, which must then not be collected.
  if (kind_of(type) != "Struct" || gcx::is_in_heap(type)) return {};
  gcx::PointerMap map = of_struct(type);
  map.repeats = true;
  map.prefix_words = kLargeArrayPrefix / kWordSize;
  map.least_prefixed_size = kMinLargeArrayBlock;
  return map;
}

}  // namespace dgcx::druntime
