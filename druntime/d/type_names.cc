// Spells a type in D's mangling, from the fields of its TypeInfo. Its toString() would allocate.

#include "druntime/d/type_names.h"

#include <charconv>

#include "druntime/d/type_info.h"
#include "gcx/fast_path.h"

namespace dgcx::druntime {
namespace {

using record::RecordBuffer;
using UseType = FunctionRef<void(const record::TypeSource&)>;

RecordBuffer& put_number(RecordBuffer& name, size_t number) {
  std::array<char, 20> digits;
  return name.put({digits.begin(), std::to_chars(digits.begin(), digits.end(), number).ptr});
}

// A name that is readable already goes in as one identifier.
void put_named(RecordBuffer& name, std::string_view prefix, String readable) {
  put_number(name.put(prefix), readable.length).put(from_d(readable));
}

void spell(RecordBuffer& name, const TypeInfo* type) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kPrefixes{
      {{"Array", "A"},
       {"Pointer", "P"},
       {"Const", "x"},
       {"Invariant", "y"},
       {"Shared", "O"},
       {"Inout", "Ng"},
       {"Vector", "Nh"}}};
  if (type == nullptr) return;
  const std::string_view kind = kind_of(type);
  const auto* prefix = std::ranges::find(kPrefixes, kind, [](auto entry) { return entry.first; });
  if (prefix != kPrefixes.end()) {
    spell(name.put(prefix->second), inner_type(type));
  } else if (kind == "StaticArray") {
    spell(put_number(name.put("G"), field_of<size_t>(type, kFirstTypeField + kWordSize)),
          inner_type(type));
  } else if (kind == "AssociativeArray") {
    spell(name.put("H"), inner_type(type, 1));
    spell(name, inner_type(type));
  } else if (kind == "Class" || kind == "Interface") {
    put_named(
        name, "C",
        field_of<String>(kind == "Class" ? type : inner_type(type), offsetof(ClassInfo, name)));
  } else if (kind == "Enum") {
    put_named(name, "E", field_of<String>(type, kFirstTypeField + kWordSize));
  } else if (kind == "Delegate" || kind == "Function") {
    name.put(from_d(field_of<String>(type, kFirstTypeField + kWordSize)));
  } else if (kind != "Struct") {
    name.put(kind);
  } else if (const auto& own = field_of<String>(type, kFirstTypeField); g_runtime.has_registry()) {
    name.put(from_d(own));
  } else {
    put_named(name, "S", own);
  }
}

// Up to 2.110, each associative array makes a TypeInfo for its entries in the heap, and puts those
// of its keys and values behind it. Its address says nothing, since it is freed with the array.
void name_entry(const TypeInfo* type, UseType use) {
  const size_t size = class_of(type).initializer.length;
  if (kind_of(type) != "Struct" || gcx::find(type).size < size + 2 * kWordSize ||
      from_d(field_of<String>(type, kFirstTypeField)).find("Entry") == std::string_view::npos) {
    return use({0, [](RecordBuffer& /*name*/) {}});
  }
  const auto* key = field_of<const TypeInfo*>(type, size);
  const auto* value = field_of<const TypeInfo*>(type, size + kWordSize);
  // No address of a TypeInfo has this bit.
  constexpr uintptr_t kEntryBit = 2;
  const uintptr_t pair =
      (address_of(key) * 0x9e3779b97f4a7c15 >> 16 ^ address_of(value)) | kEntryBit;
  use({pair, [&](RecordBuffer& name) {
         spell(name.put({&record::format::kEntryPrefix, 1}).put("H"), key);
         spell(name, value);
       }});
}

}  // namespace

void name_type(const void* given, gcx::Attrs attrs, UseType use) {
  const auto* type = static_cast<const TypeInfo*>(given);
  if (gcx::is_in_heap(type)) return name_entry(type, use);
  // The oldest runtime names an array's own type, and the others its elements'.
  const bool is_array = (attrs & kAppendable) != 0 && (g_runtime.has_registry() || type == nullptr);
  use({address_of(type) | (is_array ? 1 : 0),
       [&](RecordBuffer& name) { spell(name.put(is_array ? "A" : ""), type); }});
}

}  // namespace dgcx::druntime
