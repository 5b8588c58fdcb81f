// Rule "gate". A signal stops a thread at any instruction, but a collection must not find one
// halfway through refilling its allocation cache. Such work runs inside the gate, and a collector
// closes the gate, waiting for it to empty, before it suspends anyone.
//
// Entering writes only the thread's own cache line.
#pragma once

#include "thread/registry.h"

namespace dgcx::thread {

// Scopes do not nest. Code inside one must not wait for a collection, or call the program.
class InsideGate {
 public:
  explicit InsideGate(Member& self);
  InsideGate(const InsideGate&) = delete;
  InsideGate& operator=(const InsideGate&) = delete;
  ~InsideGate();

 private:
  Member& self_;
};

// Returns once no thread is inside, holding the registry lock until open_gate().
void close_gate();
void open_gate();

}  // namespace dgcx::thread
