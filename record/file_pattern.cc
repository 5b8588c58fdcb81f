#include "record/file_pattern.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/text.h"

namespace dgcx::record {

void FilePattern::set(std::string_view name) {
  text_[0] = '\0';
  if (name.empty()) return;
  const char* home = getenv("HOME");
  if (has_prefix(name, "~/") && home != nullptr) {
    snprintf(text_.data(), text_.size(), "%s", home);
    name.remove_prefix(2);
  } else if (name.starts_with('/') || getcwd(text_.data(), text_.size()) == nullptr) {
    text_[0] = '\0';
  }
  folder_length_ = strlen(text_.data());
  snprintf(&text_[folder_length_], text_.size() - folder_length_, "%s%.*s",
           folder_length_ != 0 ? "/" : "", static_cast<int>(name.size()), name.data());
}

bool FilePattern::expand(unsigned attempt, Path& path) const {
  size_t length = 0;
  const auto append = [&](const char* format, auto value) {
    length += snprintf(&path[length], path.size() - length, format, value);
    length = std::min(length, path.size() - 1);
  };
  for (const char* at = text_.data(); *at != '\0'; ++at) {
    const bool is_placeholder =
        at >= &text_[folder_length_] && at[0] == '%' && (at[1] == 'p' || at[1] == '%');
    is_placeholder&& * ++at == 'p' ? append("%d", getpid()) : append("%c", *at);
  }
  if (attempt >= 1) append(".%d", getpid());
  if (attempt >= 2) append(".%u", attempt);
  return length < path.size() - 1;
}

}  // namespace dgcx::record
