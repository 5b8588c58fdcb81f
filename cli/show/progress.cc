#include "cli/show/progress.h"

#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>

namespace dgcx::cli {

Progress::Progress(std::string label, uint64_t total) : label_(std::move(label)), total_(total) {
  constexpr uint64_t kLeastTotal = 500'000;
  next_ = total >= kLeastTotal && isatty(STDERR_FILENO) != 0 ? 0 : UINT64_MAX;
}

Progress::~Progress() {
  if (is_shown_) std::fputs("\r\033[K", stderr);
}

void Progress::show(uint64_t done) {
  std::fprintf(stderr, "\r%s: %" PRIu64 "%%", label_.c_str(),
               std::min(done, total_) * 100 / total_);
  next_ = done + total_ / 100;
  is_shown_ = true;
}

}  // namespace dgcx::cli
