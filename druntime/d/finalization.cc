#include "druntime/d/finalization.h"

#include "druntime/d/block_layout.h"
#include "druntime/d/runtime.h"

namespace dgcx::druntime {
namespace {

bool is_struct(const Block& block) { return (block.attrs & kStructFinal) != 0; }

// Null for an object.
const TypeInfo* struct_type(const Block& block) {
  return is_struct(block) ? type_info_of(block) : nullptr;
}

// A block is handed out before its TypeInfo or vtable pointer is written, and destroy() clears the
// latter.
bool is_blank(const Block& block) {
  return is_struct(block) ? type_info_of(block) == nullptr
                          : *reinterpret_cast<void**>(block.base) == nullptr;
}

}  // namespace

void finalize(const Block& block) {
  if (is_blank(block)) return;
  Bytes data{block.size, block.base};
  if (g_runtime.collector_owns_metadata() && is_struct(block) && (block.attrs & kAppendable) != 0) {
    data = {ArrayBlock(block).used(), ArrayBlock(block).data()};
  }
  // Before 2.111 the last argument is ignored.
  g_runtime.function<void(void*, size_t, uint32_t, const TypeInfo*)>(Symbol::kFinalizeFromGc)(
      data.ptr, data.length, block.attrs, struct_type(block));
}

const void* type_of_finalizable(const Block& block) {
  if (is_blank(block)) return nullptr;
  return is_struct(block) ? type_info_of(block)
                          : **reinterpret_cast<const void* const**>(block.base);
}

bool has_finalizer_in(const Block& block, Bytes segment) {
  constexpr Symbol kHook = Symbol::kHasFinalizerInSegment;
  if (is_blank(block) || g_runtime.symbols[kHook] == nullptr) return false;
  if (g_runtime.collector_owns_metadata()) {
    return g_runtime.function<int(void*, size_t, const TypeInfo*, Bytes)>(kHook)(
               block.base, block.size, struct_type(block), segment) != 0;
  }
  return g_runtime.function<int(void*, size_t, uint32_t, Bytes)>(kHook)(block.base, block.size,
                                                                        block.attrs, segment) != 0;
}

const void* extra_reference(const Block& block) {
  return is_struct(block) ? type_info_of(block)
                          : reinterpret_cast<const void* const*>(block.base)[1];
}

}  // namespace dgcx::druntime
