#include "druntime/d/array_types.h"

#include <algorithm>
#include <span>

#include "druntime/d/type_info.h"

namespace dgcx::druntime {
namespace {

constexpr std::array<std::string_view, 4> kQualifiers{"Const", "Invariant", "Shared", "Inout"};

bool is_copied_as_bytes(const TypeInfo* type) {
  while (std::ranges::count(kQualifiers, kind_of(type)) != 0 || kind_of(type) == "Enum" ||
         kind_of(type) == "StaticArray")
    type = inner_type(type);
  if (!is_struct_type(type))  // A class of the program's own could do anything.
    return from_d(class_of(type).name).find("TypeInfo_") != std::string_view::npos;
  return StructInfo::of(type).destructor == nullptr && StructInfo::of(type).postblit == nullptr;
}

PlainArray describe(const TypeInfo* array) {
  const TypeInfo* element = g_runtime.element_of(array);
  if (element == nullptr || kind_of(array) == "Shared" || !is_copied_as_bytes(element) ||
      g_runtime.alignment_of(element, 0) > gcx::kGranule)
    return {};
  while (std::ranges::count(kQualifiers, kind_of(element)) != 0) element = inner_type(element);
  return {g_runtime.size_of(element), kAppendable | (g_runtime.has_pointers(element) ? 0 : kNoScan),
          element};
}

}  // namespace

void ArrayTypes::trust(dgcx::Range object) {
  const size_t count = trusted_count_;
  const bool is_new = count == 0 || trusted_[count - 1].begin != object.begin;
  if (is_new && count != trusted_.size()) trusted_[trusted_count_++] = object;
}

void ArrayTypes::distrust_libraries() {
  if (trusted_count_ == 0) return;
  trusted_count_ = 1;
  for (Entry& entry : entries_) {
    const uintptr_t type = entry.type;
    if (type > kTaken && !is_trusted(type)) entry.type = kTaken;
  }
}

bool ArrayTypes::is_trusted(uintptr_t type) const {
  return std::ranges::any_of(std::span(trusted_.data(), trusted_count_), [&](dgcx::Range object) {
    return type - object.begin < object.size();
  });
}

void ArrayTypes::add(const TypeInfo* type) {
  if (!is_trusted(address_of(type))) return;
  const PlainArray array = describe(type);
  Entry& entry = entries_[place_of(type)];
  uintptr_t vacant = kVacant;
  if (!entry.type.compare_exchange_strong(vacant, kTaken)) return;
  if (!array || array.element_size > PlainArray::kMaxElementSize) return;
  entry.element_size = array.element_size;
  entry.attrs = array.attrs;
  elements_[place_of(type)] = array.element;
  entry.type.store(address_of(type), std::memory_order_release);
}

}  // namespace dgcx::druntime
