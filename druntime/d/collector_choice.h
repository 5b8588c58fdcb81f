// How a runtime comes to choose dgcx. It keeps a registry of collectors by name, and creates the
// one that `gcopt=gc:` names. The oldest has no registry, and is handed an instance instead.
#pragma once

#include "druntime/d/runtime.h"

namespace dgcx::druntime {

// The class of the collector that the runtime is already using, or "".
std::string_view running_collector(const Runtime& runtime);

// Makes dgcx the default collector of g_runtime, under this name. False without memory.
bool become_default_collector(std::string_view name);

}  // namespace dgcx::druntime
