#pragma once

#include "record/type_table.h"

namespace dgcx::druntime {

// For a block that was asked for with a TypeInfo, or null.
record::TypeNamer name_type;

}  // namespace dgcx::druntime
