// The runtime's own collector options, which it parses into a struct that dgcx reads.
#pragma once

#include <string_view>

#include "druntime/common/abi.h"
#include "gcx/host.h"

namespace dgcx::druntime {

// The `gc:` option.
String& chosen_collector();

// dgcx answers to this name too, where the runtime has such a collector.
inline constexpr std::string_view kPreciseCollector = "precise";
bool is_precise_choice(std::string_view name);

// Valid once the runtime has parsed its options.
gcx::Tuning gcopt_tuning();
// "none", "collect" or "finalize". As in the runtime, any other is reported and means "none".
std::string_view gcopt_cleanup();

bool gcopt_asks_for_profile();

}  // namespace dgcx::druntime
