// Weak references reach a static runtime, which dlsym() cannot, and are null in a process that has
// no runtime. They pull nothing out of an archive, so they do not disturb what they measure.

#include "druntime/d/symbols.h"

namespace dgcx::druntime {
namespace linked {

#define DGCX_DECLARE(id, name) \
  extern char id[] asm(name) __attribute__((weak, visibility("default")));
DGCX_RUNTIME_SYMBOLS(DGCX_DECLARE)
#undef DGCX_DECLARE

}  // namespace linked

SymbolAddresses linked_symbols() {
#define DGCX_ADDRESS(id, name) linked::id,
  return {{DGCX_RUNTIME_SYMBOLS(DGCX_ADDRESS)}};
#undef DGCX_ADDRESS
}

}  // namespace dgcx::druntime
