#pragma once

#include "gcx/host.h"

namespace dgcx::record {

// `stats=1`: writes a few lines on the whole process to standard error.
void print_summary(gcx::Host& host);

}  // namespace dgcx::record
