#include "druntime/d/gcopt.h"

#include <algorithm>
#include <cfloat>

#include "base/message.h"
#include "druntime/d/runtime.h"

namespace dgcx::druntime {
namespace {

// Offsets into core.gc.config.Config.
struct ConfigLayout {
  static constexpr size_t kDisable = 0;
  static constexpr size_t kName = 8;
  static constexpr size_t kInitReserve = 24;
  static constexpr size_t kAbsent = SIZE_MAX;

  size_t fork;
  size_t profile;
  size_t parallel;
  size_t heap_size_factor;
  size_t cleanup;
  size_t reserve_unit;
  size_t heap_size_limit = kAbsent;
};

constexpr ConfigLayout k2076Config{ConfigLayout::kAbsent, 1,   ConfigLayout::kAbsent, 56,
                                   ConfigLayout::kAbsent, kMiB};
constexpr ConfigLayout k2098Config{1, 2, 56, 60, kCleanupOffset, 1};
constexpr ConfigLayout k2113Config{1, 2, 64, 68, kCleanupOffsetSince2113, 1, 56};

std::byte* config() {
  return g_runtime.data<std::byte>(g_runtime.has_registry() ? Symbol::kConfig : Symbol::kOldConfig);
}

template <typename T>
T& field(size_t offset) {
  return *reinterpret_cast<T*>(config() + offset);
}

const ConfigLayout& layout() {
  if (!g_runtime.has_registry()) return k2076Config;
  return g_runtime.generation < Generation::k2113 ? k2098Config : k2113Config;
}

}  // namespace

String& chosen_collector() { return field<String>(ConfigLayout::kName); }

bool is_precise_choice(std::string_view name) {
  return name == kPreciseCollector && g_runtime.has_registry();
}

gcx::Tuning gcopt_tuning() {
  constexpr float kDefaultFactor = 2;
  if (g_runtime.leaves_gcopt_unparsed) {
    g_runtime.function<bool(void*)>(g_runtime.has_registry() ? Symbol::kParseConfig
                                                             : Symbol::kOldParseConfig)(config());
  }
  const ConfigLayout& at = layout();
  // Up to 1, the runtime's collector lets the heap grow as little as it can.
  const float factor = std::clamp(field<float>(at.heap_size_factor), 1.0F, FLT_MAX);
  gcx::Tuning tuning{.start_disabled = field<bool>(ConfigLayout::kDisable),
                     .initial_reserve = field<size_t>(ConfigLayout::kInitReserve) * at.reserve_unit,
                     .heap_factor = factor == kDefaultFactor ? 0 : factor};
  tuning.wants_precision = is_precise_choice(from_d(chosen_collector()));
  if (at.parallel != ConfigLayout::kAbsent) tuning.max_helpers = field<uint32_t>(at.parallel);
  if (at.fork != ConfigLayout::kAbsent) tuning.wants_short_pauses = field<bool>(at.fork);
  if (at.heap_size_limit != ConfigLayout::kAbsent)
    tuning.heap_limit = field<size_t>(at.heap_size_limit);
  return tuning;
}

std::string_view gcopt_cleanup() {
  if (layout().cleanup == ConfigLayout::kAbsent) return "collect";
  const std::string_view method = from_d(field<String>(layout().cleanup));
  if (method == "none" || method == "collect" || method == "finalize") return method;
  message("gcopt has no cleanup:%.*s, so nothing is cleaned up", static_cast<int>(method.size()),
          method.data());
  return "none";
}

bool gcopt_asks_for_profile() { return field<uint8_t>(layout().profile) != 0; }

}  // namespace dgcx::druntime
