#include "druntime/d/thread_layout.h"

#include "druntime/common/abi.h"

namespace dgcx::druntime {
namespace {

constexpr ThreadLayout kPlain{176, 136, 144, 152, 168};
// LDC 1.30 added fields for AddressSanitizer.
constexpr ThreadLayout kWithSanitizer{192, 144, 152, 160, 184};
constexpr ThreadLayout kPlainSince2111{184, 136, 144, 160, 176};
constexpr ThreadLayout kWithSanitizerSince2111{200, 144, 152, 168, 192};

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
    {Compiler::kLdc, Generation::k2111, kWithSanitizerSince2111},
    {Compiler::kLdc, Generation::k2112, kWithSanitizerSince2111},
    {Compiler::kLdc, Generation::k2113, kWithSanitizerSince2111},
    {Compiler::kDmd, Generation::k2098, kPlain},
    {Compiler::kDmd, Generation::k2109, kPlain},
    {Compiler::kDmd, Generation::k2111, kPlainSince2111},
    {Compiler::kDmd, Generation::k2112, kPlainSince2111},
    {Compiler::kDmd, Generation::k2113, kPlainSince2111},
};

}  // namespace

const ThreadLayout* find_thread_layout(const Identity& identity, const SymbolAddresses& symbols) {
  using enum Symbol;
  for (const Symbol needed : {kThreadClass, kFirstThread, kFirstContext, kListLock, kSuspendDepth,
                              kAboutToStartCount, kMonitorEnter, kMonitorExit, kUnlistThread}) {
    if (symbols[needed] == nullptr) return nullptr;
  }
  const size_t size = symbols.word_at(kThreadClass, offsetof(ClassInfo, initializer));
  for (const Verified& known : kVerified) {
    if (known.compiler == identity.compiler && known.generation == identity.generation &&
        known.layout.instance_size == size) {
      return &known.layout;
    }
  }
  return nullptr;
}

}  // namespace dgcx::druntime
