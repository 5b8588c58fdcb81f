#include "gcx/policy/forecast.h"

#include <algorithm>
#include <utility>

namespace dgcx::gcx {

void Forecast::note_full(const CycleReport& report) {
  const auto scanned = static_cast<double>(report.measured.scanned_bytes);
  if (scanned_bytes_ != 0)
    growth_ = std::clamp(scanned / static_cast<double>(scanned_bytes_), 1.0, 2.0);
  scanned_bytes_ = report.measured.scanned_bytes;
  allocated_bytes_ = report.growth;
  if (report.took_one_pause && scanned_bytes_ >= kMiB)
    earlier_pace_ =
        std::exchange(pace_, static_cast<double>(report.longest_pause.count()) / scanned);
}

// A heap is taken to grow as it last did. But nothing is known of what goes far beyond the usual
// allowance, as it does while collections are disabled, so all of that is taken to be live.
size_t Forecast::bytes(size_t young_bytes) const {
  return static_cast<size_t>(growth_ * static_cast<double>(scanned_bytes_)) +
         less(young_bytes, 2 * allocated_bytes_);
}

Duration Forecast::pause(size_t bytes) const {
  return Duration(
      static_cast<int64_t>(std::min(pace_, earlier_pace_) * static_cast<double>(bytes)));
}

}  // namespace dgcx::gcx
