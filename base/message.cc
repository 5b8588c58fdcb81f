#include "base/message.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "base/output.h"

namespace dgcx {
namespace {

[[gnu::format(printf, 1, 0)]] void write_line(const char* format, va_list arguments) {
  constexpr std::string_view kPrefix = "dgcx: ";
  const int saved_errno = errno;
  char line[512];
  char* end = std::copy(kPrefix.begin(), kPrefix.end(), line);
  const int room = sizeof line - kPrefix.size();
  end += std::clamp(vsnprintf(end, room, format, arguments), 0, room - 1);
  *end++ = '\n';
  write_output(STDERR_FILENO, {line, end});
  errno = saved_errno;
}

}  // namespace

void message(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  write_line(format, arguments);
  va_end(arguments);
}

void fatal(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  write_line(format, arguments);
  va_end(arguments);
  abort();
}

const char* describe_error(int error) {
  const char* description = strerrordesc_np(error);
  return description != nullptr ? description : "Unknown error";
}

}  // namespace dgcx
