// The ways in which druntimes differ, as far as dgcx cares.
#pragma once

#include <cstdint>

#include "druntime/d/symbols.h"

namespace dgcx::druntime {

// Each is named after the first version with its collector interface and settings.
enum class Generation : uint8_t { k2076, k2098, k2109, k2111, k2112, k2113 };

enum class Compiler : uint8_t { kGdc, kLdc, kDmd };

struct Identity {
  Generation generation = Generation::k2076;
  Compiler compiler = Compiler::kGdc;
  // DMD, and LDC up to 1.28, pass a D function's explicit arguments last to first.
  bool reverses_arguments = false;

  // The others pass the address of a large result first, as C does.
  bool passes_this_before_result() const { return compiler == Compiler::kDmd; }

  bool has_registry() const { return generation >= Generation::k2098; }
  bool has_collect_no_stack() const { return generation < Generation::k2109; }
  // Array lengths and struct TypeInfos are then the collector's to store, and the runtime keeps no
  // cache of blocks.
  bool collector_owns_metadata() const { return generation >= Generation::k2111; }
  bool has_thread_hooks() const { return generation >= Generation::k2112; }
  // 2.114 does, and looks like 2.113, which leaves those bits clear.
  bool may_ask_for_alignment() const { return generation >= Generation::k2113; }
  // See hooks.h.
  bool has_replaceable_hooks() const {
    return has_registry() && generation <= Generation::k2112 && compiler != Compiler::kDmd;
  }

  const char* compiler_name() const {
    constexpr std::array kNames = {"GDC", "LDC", "DMD"};
    return kNames[static_cast<size_t>(compiler)];
  }

  const char* version_range() const {
    constexpr std::array kRanges = {"2.076", "2.098 to 2.108", "2.109 or 2.110",
                                    "2.111", "2.112",          "2.113 or 2.114"};
    return kRanges[static_cast<size_t>(generation)];
  }
};

// Where core.gc.config.Config has its last field.
inline constexpr size_t kCleanupOffset = 64;
inline constexpr size_t kCleanupOffsetSince2113 = 72;

inline constexpr char kSupportedRuntimes[] =
    "GDC 11 or later, LDC 1.28 or later, or DMD, with a druntime up to 2.114";

}  // namespace dgcx::druntime
