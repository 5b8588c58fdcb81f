#include "druntime/thread_layout.h"

#include "druntime/abi.h"

namespace dgcx::druntime {
namespace {

constexpr ThreadLayout kPlain{176, 136, 144, 152, 168};
// LDC 1.30 added fields for AddressSanitizer.
constexpr ThreadLayout kWithSanitizer{192, 144, 152, 160, 184};
constexpr ThreadLayout kSince2111{200, 144, 152, 168, 192};

struct Verified {
  Compiler compiler;
  Generation generation;
  const ThreadLayout& layout;
};

constexpr Verified kVerified[] = {
    {Compiler::kGdc, Generation::k2076, kPlain},
    {Compiler::kGdc, Generation::k2098, kPlain},
    {Compiler::kLdc, Generation::k2098, kPlain},
    {Compiler::kLdc, Generation::k2098, kWithSanitizer},
    {Compiler::kLdc, Generation::k2109, kWithSanitizer},
    {Compiler::kLdc, Generation::k2111, kSince2111},
    {Compiler::kLdc, Generation::k2112, kSince2111},
};

}  // namespace

const ThreadLayout* find_thread_layout(const Identity& identity, const SymbolAddresses& symbols) {
  using enum Symbol;
  for (const Symbol needed : {kThreadClass, kFirstThread, kFirstContext, kListLock, kSuspendDepth,
                              kAboutToStartCount, kMonitorEnter, kMonitorExit, kDetachInstance}) {
    if (symbols[needed] == nullptr) return nullptr;
  }
  const size_t size = static_cast<const ClassInfo*>(symbols[kThreadClass])->initializer.length;
  for (const Verified& known : kVerified) {
    if (known.compiler == identity.compiler && known.generation == identity.generation &&
        known.layout.instance_size == size) {
      return &known.layout;
    }
  }
  return nullptr;
}

}  // namespace dgcx::druntime
