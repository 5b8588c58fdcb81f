#include "druntime/runtime.h"

#include "base/options.h"

namespace dgcx::druntime {
namespace {

// Newer runtimes take a file and a line, and older ones ignore them.
constexpr String kFile = to_d("dgcx");

}  // namespace

Runtime make_runtime(const Identity& identity, const SymbolAddresses& symbols) {
  return {identity, symbols,
          options().runtime_stopper ? nullptr : find_thread_layout(identity, symbols)};
}

void throw_out_of_memory() {
  if (g_runtime.symbols[Symbol::kOnOutOfMemory] == nullptr) return;
  // The plain onOutOfMemoryError would allocate a stack trace before 2.102.
  g_runtime.function<void(String, size_t)>(Symbol::kOnOutOfMemory)(kFile, 0);
}

void throw_invalid_memory_operation() {
  g_runtime.function<void(void*, String, size_t)>(Symbol::kOnInvalidMemoryOperation)(nullptr, kFile,
                                                                                     0);
}

}  // namespace dgcx::druntime
