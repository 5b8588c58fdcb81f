// The runtime's own collector options, which it parses into a struct that dgcx reads.
#pragma once

#include <string_view>

#include "druntime/common/abi.h"
#include "gcx/host.h"

namespace dgcx::druntime {

// The `gc:` option.
String& chosen_collector();

// Makes `name` win over any `gc:` in this rt_options, which may be null. The command line still
// comes last. False if there is such a choice and it cannot be changed.
bool override_compiled_choice(Slice<const String>* rt_options, std::string_view name);

// Valid once the runtime has parsed its options.
gcx::Tuning gcopt_tuning();
// "none", "collect" or "finalize". As in the runtime, any other is reported and means "none".
std::string_view gcopt_cleanup();

bool gcopt_asks_for_profile();

}  // namespace dgcx::druntime
