// Reads TypeInfo objects by their fields, which are the same in every runtime that is served.
#pragma once

#include "druntime/d/runtime.h"

namespace dgcx::druntime {

inline constexpr size_t kFirstTypeField = 2 * kWordSize;

template <typename T>
const T& field_of(const TypeInfo* type, size_t offset) {
  return *pointer_to<const T>(address_of(type) + offset);
}

// What a qualified type, an enum, a pointer or an array is of.
inline const TypeInfo* inner_type(const TypeInfo* type, size_t index = 0) {
  return field_of<const TypeInfo*>(type, kFirstTypeField + index * kWordSize);
}

inline const ClassInfo& class_of(const TypeInfo* type) {
  return **field_of<const ClassInfo* const*>(type, 0);
}

// "Struct" for a TypeInfo_Struct. A built-in type's is its mangling, as in TypeInfo_Aya.
inline std::string_view kind_of(const TypeInfo* type) {
  std::string_view name = from_d(class_of(type).name);
  name.remove_prefix(name.rfind('_') + 1);
  return name;
}

inline bool is_struct_type(const TypeInfo* type) {
  return type != nullptr && &class_of(type) == g_runtime.symbols[Symbol::kStructInfoClass];
}

// The start of object.TypeInfo_Struct.
struct StructInfo {
  const void* vtable;
  const void* monitor;
  String name;
  Slice<const void> initializer;  // Null, with the struct's size, if it is all zeros.
  const void* methods[4];
  uint32_t flags;
  const void* destructor;
  const void* postblit;
  uint32_t alignment;

  static const StructInfo& of(const TypeInfo* type) { return field_of<StructInfo>(type, 0); }
  bool has_pointers() const { return (flags & 1) != 0; }
};

}  // namespace dgcx::druntime
