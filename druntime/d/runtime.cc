#include "druntime/d/runtime.h"

#include <algorithm>

#include "gcx/fast_path.h"

namespace dgcx::druntime {
namespace {

// Newer runtimes take a file and a line, and older ones ignore them.
constexpr String kFile = to_d("dgcx");

template <typename Result>
Result call(const TypeInfo* type, size_t slot) {
  using Method = Result (*)(const TypeInfo*);
  return (*reinterpret_cast<const Method* const*>(type))[slot](type);
}

// Methods have been added before it over the years.
size_t find_alignment_slot(const SymbolAddresses& symbols) {
  constexpr size_t kShortestVtable = 19;
  const auto* vtable = static_cast<void* const*>(symbols[Symbol::kStructInfoVtable]);
  if (vtable == nullptr) return 0;
  return (std::find(vtable, vtable + kShortestVtable, symbols[Symbol::kStructAlignment]) - vtable) %
         kShortestVtable;
}

}  // namespace

size_t Runtime::alignment_of(const TypeInfo* type, uint32_t attrs) const {
  if (type == nullptr || alignment_slot == 0) return 0;
  // The oldest runtime names an array's own type, and not its elements'.
  if (!has_registry() && (attrs & kAppendable) != 0) type = element_of(type);
  return type == nullptr ? 0 : std::min(call<size_t>(type, alignment_slot), gcx::kPageSize);
}

// The methods are tsize, swap, next, initializer, flags, offTi, destroy, postblit and talign.
const TypeInfo* Runtime::element_of(const TypeInfo* type) const {
  return alignment_slot == 0 ? nullptr : call<const TypeInfo*>(type, alignment_slot - 6);
}

size_t Runtime::size_of(const TypeInfo* type) const {
  return call<size_t>(type, alignment_slot - 8);
}

Bytes Runtime::initializer_of(const TypeInfo* type) const {
  return call<Bytes>(type, alignment_slot - 5);
}

bool Runtime::has_pointers(const TypeInfo* type) const {
  return (call<uint32_t>(type, alignment_slot - 4) & 1) != 0;
}

Runtime make_runtime(const Identity& identity, const SymbolAddresses& symbols) {
  return {identity, symbols, find_thread_layout(identity, symbols), find_alignment_slot(symbols)};
}

void throw_out_of_memory() {
  // Before 2.102 the plain one would allocate a stack trace, and stock too uses the other.
  if (auto* untraced = g_runtime.function<void(String, size_t)>(Symbol::kOnOutOfMemoryUntraced))
    return untraced(kFile, 0);
  if (auto* plain = g_runtime.function<void(void*, String, size_t)>(Symbol::kOnOutOfMemory))
    plain(nullptr, kFile, 0);
}

void throw_invalid_memory_operation() {
  g_runtime.function<void(void*, String, size_t)>(Symbol::kOnInvalidMemoryOperation)(nullptr, kFile,
                                                                                     0);
}

}  // namespace dgcx::druntime
