#pragma once

#include <string_view>

namespace dgcx {

// Writes all the bytes and returns 0, or the error number. A broken pipe or the limit on a file's
// size is only an error: the program gets no SIGPIPE or SIGXFSZ for it, and keeps any that it had
// pending. Takes no lock, leaves errno alone and is no cancellation point.
int write_output(int descriptor, std::string_view bytes);

}  // namespace dgcx
