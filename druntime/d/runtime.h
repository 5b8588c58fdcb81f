#pragma once

#include "druntime/common/abi.h"
#include "druntime/d/identity.h"
#include "druntime/d/thread_layout.h"

namespace dgcx::druntime {

struct Runtime : Identity {
  SymbolAddresses symbols;
  // Null if it is not known, and the runtime must then stop its threads itself.
  const ThreadLayout* thread_layout = nullptr;
  // Of TypeInfo.talign in a vtable, or 0 if that is not known.
  size_t alignment_slot = 0;
  // When dgcx has replaced the code that would parse them.
  bool leaves_gcopt_unparsed = false;
  bool has_rebound_hooks = false;

  template <typename Signature>
  Signature* function(Symbol symbol) const {
    return reinterpret_cast<Signature*>(symbols[symbol]);
  }

  template <typename T>
  T* data(Symbol symbol) const {
    return static_cast<T*>(symbols[symbol]);
  }

  // The calling thread's Thread object, or null if the runtime does not know the thread.
  void* this_thread() const { return function<void*()>(Symbol::kGetThis)(); }

  // What a request with this type and these attributes needs, up to a page. 0 if that is not known.
  size_t alignment_of(const TypeInfo* type, uint32_t attrs) const;
  // These call the type's methods. The first is null if that cannot be done, or it has no elements.
  const TypeInfo* element_of(const TypeInfo* type) const;
  size_t size_of(const TypeInfo* type) const;
  Bytes initializer_of(const TypeInfo* type) const;  // Null if it is all zeros.
  bool has_pointers(const TypeInfo* type) const;
};

Runtime make_runtime(const Identity& identity, const SymbolAddresses& symbols);

// The runtime that dgcx serves. Set before that runtime can call the collector.
inline constinit Runtime g_runtime;

// These throw a D error, so no lock may be held. They are not [[noreturn]], because a compiler may
// then leave out the register saves that unwinding needs. A custom runtime with no way to
// throw gets a null result instead.
[[gnu::cold]] void throw_out_of_memory();
[[gnu::cold]] void throw_invalid_memory_operation();

}  // namespace dgcx::druntime
