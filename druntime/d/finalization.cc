#include "druntime/d/finalization.h"

namespace dgcx::druntime {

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
