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
  if (is_new && count != trusted_.size() && object.end >> (64 - kKeyShift) == 0)
    trusted_[trusted_count_++] = object;
}

void ArrayTypes::distrust_libraries() {
  if (trusted_count_ <= 1) return;
  trusted_count_ = 1;
  for (Place& place : entries_) place.entry.store(0, std::memory_order_relaxed);
}

void ArrayTypes::add(const TypeInfo* type) {
  const auto holds_it = [&](dgcx::Range object) {
    return address_of(type) - object.begin < object.size();
  };
  if (std::ranges::none_of(std::span(trusted_.data(), trusted_count_), holds_it)) return;
  const PlainArray array = describe(type);
  const size_t size = array.element_size >> (kKeyShift - kSizeShift) == 0 ? array.element_size : 0;
  Place& place = place_of(type);
  constexpr uint64_t kClaimed = 1;  // No type's key.
  if (uint64_t empty = 0; !place.entry.compare_exchange_strong(empty, kClaimed)) return;
  place.element = array.element;
  place.entry.store(key_of(type) | size << kSizeShift | array.attrs, std::memory_order_release);
}

}  // namespace dgcx::druntime
