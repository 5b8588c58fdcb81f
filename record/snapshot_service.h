// `snapshots=1`: answers `dgcx heap PID`, also while the program is idle.
//
// A thread listens on a socket, in a descriptor table of its own that the program can neither see
// nor close. The client sends the file to write, so the program needs no access to it. For each
// request a visitor takes the snapshot.
#pragma once

#include "record/visitors.h"
#include "thread/errand_thread.h"

namespace dgcx::record {

class SnapshotService {
 public:
  explicit constexpr SnapshotService(Visitors& visitors) : visitors_(visitors) {}

  // On a thread of the program's. Calls malloc. Says why on standard error if it fails.
  void start();

  // With the visitors closed. Ends the thread that listens, and waits for that. Calls free.
  void stop();

  // In the child of a fork.
  void forget();

 private:
  // These return 0 or an error number.
  int listen();
  int answer(int connection);
  void serve();

  Visitors& visitors_;
  thread::ErrandThread listener_{"dgcx-snapshots"};
  int socket_ = 0;
  std::atomic<bool> is_listening_{false};
};

}  // namespace dgcx::record
