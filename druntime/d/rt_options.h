// The options that a program has compiled in, as text. The runtime parses them after dgcx has made
// itself the default, so a `gc:` among them would win. It is rewritten in a copy.
#pragma once

#include "druntime/common/abi.h"

namespace dgcx::druntime {

// Makes `name` win over any `gc:` in this rt_options, which may be null. The command line still
// comes last. False if there is such a choice and it cannot be changed.
bool override_compiled_choice(Slice<const String>* rt_options, std::string_view name);

}  // namespace dgcx::druntime
