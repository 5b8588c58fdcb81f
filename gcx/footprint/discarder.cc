#include "gcx/footprint/discarder.h"

namespace dgcx::gcx {

void Discarder::mark_idle() {
  heap_.finish_sweep();
  const Locked locked(heap_.lock());
  heap_.supply().pages().mark_idle();
}

void Discarder::discard_idle(size_t kept_bytes, FunctionRef<bool()> goes_on) {
  heap_.lock().lock();
  const size_t first = heap_.supply().pages().skip_idle(kept_bytes / kPageSize);
  heap_.lock().unlock();
  for (size_t chunk = first / kChunkPages; goes_on() && heap_.backing().unmap_idle_chunk(chunk);) {
  }
  for (const Pool pool : {Pool::kScanned, Pool::kPointerFree}) {
    for (size_t page = first; goes_on() && heap_.backing().discard_idle_range(pool, page);) {
    }
  }
}

void Discarder::discard_all() {
  mark_idle();
  discard_idle(0, [] { return true; });
}

}  // namespace dgcx::gcx
