// The runtime's two finalization hooks, which kept their names when 2.111 changed their parameters.
#pragma once

#include "druntime/d/block_layout.h"
#include "druntime/d/runtime.h"

namespace dgcx::druntime {

inline bool is_struct(const Block& block) { return (block.attrs & kStructFinal) != 0; }

// Null for an object.
inline const TypeInfo* struct_type(const Block& block) {
  return is_struct(block) ? type_info_of(block) : nullptr;
}

// A block is handed out before its TypeInfo or vtable pointer is written, and destroy() clears the
// latter.
inline bool is_blank(const Block& block) {
  return is_struct(block) ? type_info_of(block) == nullptr
                          : *reinterpret_cast<void**>(block.base) == nullptr;
}

// Runs the block's destructors. May throw.
inline void finalize(const Block& block) {
  if (is_blank(block)) return;
  Bytes data{block.size, block.base};
  if (is_struct(block) && (block.attrs & kAppendable) != 0 && g_runtime.collector_owns_metadata())
      [[unlikely]]
    data = {ArrayBlock(block).used(), ArrayBlock(block).data()};
  // Before 2.111 the last argument is ignored.
  g_runtime.function<void(void*, size_t, uint32_t, const TypeInfo*)>(Symbol::kFinalizeFromGc)(
      data.ptr, data.length, block.attrs, struct_type(block));
}

// Its TypeInfo, or null if it has nothing to finalize.
const void* type_of_finalizable(const Block& block);

// Whether a destructor of the block has its code in `segment`.
bool has_finalizer_in(const Block& block, Bytes segment);

// A struct's TypeInfo, which associative arrays build in the heap, or an object's monitor, which
// may be a Mutex. The compiler counts neither as a pointer.
const void* extra_reference(const Block& block);

}  // namespace dgcx::druntime
