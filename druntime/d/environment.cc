#include "druntime/d/environment.h"

#include <unistd.h>

#include <cstring>

#include "base/options.h"
#include "base/text.h"

namespace dgcx::druntime {
namespace {

char** find_variable(std::string_view name) {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (strncmp(*entry, name.data(), name.size()) == 0 && (*entry)[name.size()] == '=')
      return entry;
  }
  return nullptr;
}

void remove_variable(char** entry) {
  for (; *entry != nullptr; ++entry) entry[0] = entry[1];
}

}  // namespace

bool take_requirement_from_environment() {
  char** entry = find_variable(kRequiredVariable);
  if (entry != nullptr) remove_variable(entry);
  return entry != nullptr;
}

void keep_from_children_if_asked() {
  char** entry = find_variable("LD_PRELOAD");
  // Not options(), which complains of bad settings: this may not even be a D program.
  if (entry == nullptr ||
      parse_options(options_in_environment(), [](const char* /*problem*/) {}).children)
    return;
  char* const list = strchr(*entry, '=') + 1;
  char* end = list;
  for (std::string_view rest = list; !rest.empty();) {
    const std::string_view path = take_until(rest, ": ");
    if (path.empty() || file_name_has_prefix(path, "libdgcx.so")) continue;
    if (end != list) *end++ = ':';
    memmove(end, path.data(), path.size());
    end += path.size();
  }
  *end = '\0';
  if (end == list) remove_variable(entry);
}

}  // namespace dgcx::druntime
