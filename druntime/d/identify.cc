#include "druntime/d/identify.h"

#include <optional>

#include "druntime/common/abi.h"
#include "druntime/d/thread_layout.h"

namespace dgcx::druntime {
namespace {

using enum Symbol;

size_t method_count(const SymbolAddresses& symbols, Symbol class_info) {
  return symbols.word_at(class_info, offsetof(ClassInfo, methods));
}

// The placeholder collector has the interface's methods, and six of its own and of Object's.
std::optional<Generation> interface_generation(const SymbolAddresses& symbols) {
  switch (method_count(symbols, kPlaceholderClass)) {
    case 36:
      return Generation::k2098;
    case 35:
      return Generation::k2109;
    case 39:
      return Generation::k2111;
    case 41:
      return Generation::k2112;
    default:
      return {};
  }
}

// Whether this is the length of "none", "collect" or "finalize".
bool has_cleanup_at(const SymbolAddresses& symbols, size_t offset) {
  const size_t length = symbols.word_at(kConfig, offset);
  return length == 4 || length == 7 || length == 8;
}

std::optional<Compiler> compiler_of(const SymbolAddresses& symbols) {
  if (symbols[kLdcPersonality] != nullptr) return Compiler::kLdc;
  if (symbols[kGdcPersonality] != nullptr) return Compiler::kGdc;
  if (symbols[kDmdPersonality] != nullptr) return Compiler::kDmd;
  return {};
}

// LDC stopped that with druntime 2.099, whose TypeInfo also gained a method.
bool reverses_arguments(Compiler compiler, const SymbolAddresses& symbols) {
  constexpr size_t kMethodsSince2099 = 20;
  return compiler == Compiler::kDmd ||
         (compiler == Compiler::kLdc && method_count(symbols, kTypeInfoClass) < kMethodsSince2099);
}

std::optional<Symbol> first_missing(const SymbolAddresses& symbols,
                                    std::initializer_list<Symbol> needed) {
  for (const Symbol symbol : needed) {
    if (symbols[symbol] == nullptr) return symbol;
  }
  return {};
}

// The stock collector uses each of these itself, so no link drops them.
std::optional<Symbol> first_missing_in(const SymbolAddresses& symbols, bool has_registry) {
  if (const auto missing = first_missing(
          symbols, {kThreadSuspendAll, kThreadResumeAll, kThreadScanAll, kGetThis, kFinalizeFromGc,
                    kHasFinalizerInSegment, kOnOutOfMemory, kOnInvalidMemoryOperation, kObjectClass,
                    kTypeInfoClass, kClassInfoVtable, kStructInfoClass})) {
    return missing;
  }
  return has_registry ? first_missing(symbols, {kConfig, kInstance, kRegistry})
                      : first_missing(symbols, {kOldConfig, kOldInstance});
}

// DMD inlines the loop over the threads, and dgcx then makes that itself.
bool can_evict_arrays(const Identity& identity, const SymbolAddresses& symbols) {
  return symbols[kProcessGcMarks] != nullptr || (symbols[kProcessThreadMarks] != nullptr &&
                                                 find_thread_layout(identity, symbols) != nullptr);
}

Identification unknown(const char* reason, const char* symbol = "") {
  return {Identification::Outcome::kUnknown, {}, reason, symbol};
}

}  // namespace

Identification identify(const SymbolAddresses& symbols) {
  // Other runtimes have a gc_init or a thread_suspendAll, but these names are druntime's alone.
  if (symbols[kFinalizeFromGc] == nullptr && symbols[kObjectClass] == nullptr &&
      symbols[kClassInfoVtable] == nullptr)
    return {};
  const std::optional<Compiler> compiler = compiler_of(symbols);
  if (!compiler) return unknown("it comes from an unknown compiler");
  const bool has_registry = symbols[kOldConfig] == nullptr;
  if (!has_registry && *compiler != Compiler::kGdc) return unknown("it is too old");
  if (has_registry && symbols[kPlaceholderClass] == nullptr)
    return unknown("it lacks ", name_of(kPlaceholderClass));
  if (const auto missing = first_missing_in(symbols, has_registry))
    return unknown("it lacks ", name_of(*missing));

  Identity identity{Generation::k2076, *compiler, reverses_arguments(*compiler, symbols)};
  if (has_registry) {
    const std::optional<Generation> generation = interface_generation(symbols);
    if (!generation) return unknown("its collectors have other methods");
    identity.generation = *generation;
    if (identity.has_thread_hooks() && has_cleanup_at(symbols, kCleanupOffsetSince2113)) {
      identity.generation = Generation::k2113;
    } else if (!has_cleanup_at(symbols, kCleanupOffset)) {
      return unknown("its gcopt has other settings");
    }
  }
  if (!identity.collector_owns_metadata() && !can_evict_arrays(identity, symbols))
    return unknown("it lacks ", name_of(kProcessGcMarks));
  return {Identification::Outcome::kKnown, identity};
}

}  // namespace dgcx::druntime
