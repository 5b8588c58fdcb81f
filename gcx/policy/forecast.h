// Sees a long pause coming, from how much there will be to mark and how fast marking has been.
// Pure, and tested through the schedule.
#pragma once

#include "gcx/events.h"

namespace dgcx::gcx {

class Forecast {
 public:
  // Of a cycle that has marked everything.
  void note_full(const CycleReport& report);

  // What the next such cycle will scan, once this much that can hold pointers has been allocated.
  size_t bytes(size_t young_bytes) const;
  // How long that would stop the world for.
  Duration pause(size_t bytes) const;

 private:
  static constexpr double kUsualPace = 0.3;

  size_t scanned_bytes_ = 0;
  size_t allocated_bytes_ = 0;
  double growth_ = 1;
  // In nanoseconds for each byte. The better of two counts, since a collection can be descheduled.
  double pace_ = kUsualPace;
  double earlier_pace_ = kUsualPace;
};

}  // namespace dgcx::gcx
