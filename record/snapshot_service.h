// `snapshots=1`: answers `dgcx heap PID`, also while the program is idle.
//
// A thread listens on a socket, in a descriptor table of its own that the program can neither see
// nor close. The client sends the file to write, so the program needs no access to it. For each
// request a visitor thread joins the host, takes the snapshot and ends.
#pragma once

#include <csignal>

#include "base/futex.h"
#include "thread/errand_thread.h"

namespace dgcx::record {

class SnapshotService {
 public:
  // On a thread of the program's. Calls malloc. Says why on standard error if it fails.
  void start();

  // The host is about to shut down: waits for a visitor, and admits no more.
  void close_to_visitors();
  void open_to_visitors() { is_closed_ = false; }

  // Ends the thread that listens, and waits for that. Calls free.
  void stop();

  // In the child of a fork.
  void forget();

 private:
  // These return 0 or an error number.
  int listen();
  int answer(int connection);
  int send_visitor(int file);
  void serve();

  thread::ErrandThread listener_{"dgcx-snapshots"};
  int socket_ = 0;
  sigset_t visitor_mask_{};
  // Sequentially consistent: each side sets one and then reads the other.
  Futex has_visitor_{0};
  std::atomic<bool> is_closed_{false};
  std::atomic<bool> is_listening_{false};
};

}  // namespace dgcx::record
