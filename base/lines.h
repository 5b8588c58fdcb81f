#pragma once

#include <string_view>

#include "base/function_ref.h"

namespace dgcx {

// Visits each line of a file, without its newline. A file that cannot be read has none. Takes no
// lock and little stack, and is no cancellation point, so any thread may call it at any time.
void for_each_line(std::string_view folder, const char* file,
                   FunctionRef<void(std::string_view)> visit);

// As that, until visit() returns false. Returns whether it never did.
bool for_each_line_while(std::string_view folder, const char* file,
                         FunctionRef<bool(std::string_view)> visit);

}  // namespace dgcx
