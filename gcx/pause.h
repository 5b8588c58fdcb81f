#pragma once

#include "gcx/process.h"
#include "thread/gate.h"

namespace dgcx::gcx {

// The world is stopped for the life of this object, and no thread was stopped while changing the
// heap or the roots. Needs the collection lock. Inside: no malloc, and no lock that a stopped
// thread could hold.
class Pause {
 public:
  Pause() {
    thread::close_gate();
    g_heap.lock().lock();
    g_roots.lock().lock();
    g_host->stop_world();
  }

  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;

  ~Pause() {
    g_host->resume_world();
    g_roots.lock().unlock();
    g_heap.lock().unlock();
    thread::open_gate();
  }
};

}  // namespace dgcx::gcx
