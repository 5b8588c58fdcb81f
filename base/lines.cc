#include "base/lines.h"

#include <cstdio>
#include <cstdlib>

#include "base/errno_guard.h"

namespace dgcx {

void for_each_line(std::string_view folder, const char* file,
                   FunctionRef<void(std::string_view)> visit) {
  const ErrnoGuard errno_guard;
  char* path = nullptr;
  if (asprintf(&path, "%.*s/%s", static_cast<int>(folder.size()), folder.data(), file) < 0) return;
  FILE* stream = std::fopen(path, "rce");
  std::free(path);
  if (stream == nullptr) return;
  char* line = nullptr;
  size_t capacity = 0;
  for (ssize_t length = 0; (length = getline(&line, &capacity, stream)) > 0;)
    visit({line, static_cast<size_t>(line[length - 1] == '\n' ? length - 1 : length)});
  std::free(line);
  std::fclose(stream);
}

}  // namespace dgcx
