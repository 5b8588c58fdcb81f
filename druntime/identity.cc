#include "druntime/identity.h"

#include <optional>

namespace dgcx::druntime {
namespace {

using enum Symbol;
using Has = FunctionRef<bool(Symbol)>;

Generation generation_of(Has has) {
  if (has(kRegisterFactoryWithHook)) return Generation::k2112;
  if (has(kGetArrayUsed)) return Generation::k2111;
  if (!has(kRegisterFactory)) return Generation::k2076;
  return has(kProtoCollectNoStack) ? Generation::k2098 : Generation::k2109;
}

std::optional<Compiler> compiler_of(Has has) {
  if (has(kLdcIsProxied) || has(kLdcPersonality)) return Compiler::kLdc;
  if (has(kGdcPersonality)) return Compiler::kGdc;
  if (has(kDmdPersonality)) return Compiler::kDmd;
  return {};
}

std::optional<Symbol> first_missing(Has has, std::initializer_list<Symbol> symbols) {
  for (const Symbol symbol : symbols) {
    if (!has(symbol)) return symbol;
  }
  return {};
}

std::optional<Symbol> first_missing_for(const Identity& identity, Has has) {
  if (const auto missing = first_missing(
          has, {kThreadSuspendAll, kThreadResumeAll, kThreadScanAll, kGetThis, kFinalizeFromGc,
                kHasFinalizerInSegment, kOnOutOfMemory, kOnInvalidMemoryOperation, kGetProxy,
                kObjectClass, kClassInfoVtable, kStructInfoClass})) {
    return missing;
  }
  if (!identity.collector_owns_metadata() && !has(kProcessGcMarks)) return kProcessGcMarks;
  if (!identity.has_registry()) return first_missing(has, {kOldInstance, kOldConfig});
  if (identity.collector_owns_metadata() && !has(kGetArrayUsed)) return kGetArrayUsed;
  if (!identity.has_thread_hooks() && !has(kRegisterFactory)) return kRegisterFactory;
  // Without the placeholder's vtable, the absence of its collectNoStack would prove nothing.
  return first_missing(has, {kConfig, kProtoVtable, kAllocatedInCurrentThread});
}

Identification unknown(const char* reason, const char* symbol = "") {
  return {Identification::Outcome::kUnknown, {}, reason, symbol};
}

}  // namespace

Identification identify(Has has) {
  // Other runtimes have a gc_init or a thread_suspendAll, but these names are druntime's alone.
  if (!has(kFinalizeFromGc) && !has(kObjectClass) && !has(kClassInfoVtable)) return {};
  const std::optional<Compiler> compiler = compiler_of(has);
  if (!compiler) return unknown("it comes from an unknown compiler");

  Identity identity{generation_of(has), *compiler};
  identity.reverses_arguments =
      *compiler == Compiler::kDmd || (*compiler == Compiler::kLdc && !has(kTypeInfoEquals) &&
                                      identity.generation == Generation::k2098);
  if (!identity.has_registry() && *compiler != Compiler::kGdc) return unknown("it is too old");
  if (const auto missing = first_missing_for(identity, has))
    return unknown("it lacks ", name_of(*missing));
  return {Identification::Outcome::kKnown, identity};
}

const char* Identity::compiler_name() const {
  constexpr std::array kNames = {"GDC", "LDC", "DMD"};
  return kNames[static_cast<size_t>(compiler)];
}

const char* Identity::version_range() const {
  constexpr std::array kRanges = {"2.076", "2.098 to 2.108", "2.109 or 2.110", "2.111",
                                  "2.112 or later"};
  return kRanges[static_cast<size_t>(generation)];
}

}  // namespace dgcx::druntime
