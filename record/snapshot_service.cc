#include "record/snapshot_service.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "base/message.h"
#include "gcx/collector.h"
#include "record/formats.h"
#include "record/snapshot.h"
#include "thread/residence.h"
#include "thread/stopper.h"

// System calls are made directly, since sanitizers and preloaded libraries assume one table.

namespace dgcx::record {
namespace {

// A visitor must be stoppable like any thread of the host's, and take no signal that the program's
// own threads have blocked.
sigset_t mask_for_visitors() {
  sigset_t mask{};  // libc fills only a part, and old pointers in the rest would be roots.
  pthread_sigmask(SIG_SETMASK, nullptr, &mask);
  for (int number = 1; number < SIGRTMIN; ++number) {
    if (number != SIGUSR1 && number != SIGUSR2 && number != arch::kUnusedSignal)
      sigaddset(&mask, number);
  }
  return mask;
}

bool is_from_this_user(int connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return syscall(SYS_getsockopt, connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == geteuid();
}

// Or -1.
int receive_file(int connection) {
  constexpr timeval kPatience{.tv_sec = 5, .tv_usec = 0};
  syscall(SYS_setsockopt, connection, SOL_SOCKET, SO_RCVTIMEO, &kPatience, sizeof kPatience);
  format::SnapshotRequest request;
  if (syscall(SYS_recvmsg, connection, &request.message, 0) != 1) return -1;
  const cmsghdr* part = CMSG_FIRSTHDR(&request.message);
  int file = -1;
  if (part != nullptr && part->cmsg_type == SCM_RIGHTS) memcpy(&file, CMSG_DATA(part), sizeof file);
  return file;
}

}  // namespace

void SnapshotService::start() {
  visitor_mask_ = mask_for_visitors();
  int error = EAGAIN;
  if (listener_.service().staff(1)) {
    thread::pin_code_for_good();
    listener_.run([&] { error = listen(); });
    is_listening_ = error == 0;
    listener_.post(Callback::to<&SnapshotService::serve>(*this));
    listener_.service().ask_to_end();
  }
  if (error != 0) message("cannot listen for `dgcx heap`: %s", describe_error(error));
}

int SnapshotService::listen() {
  constexpr int kUnshareTable = 1 << 1;
  if (syscall(SYS_close_range, 0, ~0U, kUnshareTable) != 0) return errno;
  const int socket = syscall(SYS_socket, AF_UNIX, SOCK_STREAM, 0);
  const sockaddr_un address = format::snapshot_socket_of(getpid());
  if (socket < 0 || syscall(SYS_bind, socket, &address, sizeof address) != 0 ||
      syscall(SYS_listen, socket, SOMAXCONN) != 0) {
    return errno;
  }
  // Or a message for standard error would land in whichever file got that number.
  syscall(SYS_dup3, socket, STDERR_FILENO, 0);
  socket_ = socket;
  return 0;
}

void SnapshotService::serve() {
  while (is_listening_) {
    const int connection = syscall(SYS_accept4, socket_, nullptr, nullptr, 0);
    if (connection < 0) {
      sleep_for(std::chrono::milliseconds(100));  // The system is short of memory or descriptors.
      continue;
    }
    const auto reply = static_cast<char>(answer(connection));
    syscall(SYS_sendto, connection, &reply, 1, MSG_NOSIGNAL | MSG_DONTWAIT, nullptr, 0);
    syscall(SYS_close, connection);
  }
}

int SnapshotService::answer(int connection) {
  if (!is_from_this_user(connection)) return EACCES;
  const int file = receive_file(connection);
  if (file < 0) return EPROTO;
  // The program would stay stopped for as long as a pipe's reader liked.
  struct stat status {};
  const int error =
      fstat(file, &status) == 0 && S_ISREG(status.st_mode) ? send_visitor(file) : EINVAL;
  syscall(SYS_close, file);
  return error;
}

int SnapshotService::send_visitor(int file) {
  struct Visit {
    const sigset_t& mask;
    int file;
    int error = EAGAIN;

    void run() {
      pthread_sigmask(SIG_SETMASK, &mask, nullptr);
      thread::enroll(thread::Owner::kDgcx);
      error = gcx::host()->admit_visitor() ? write_snapshot_to(file) : ENOTSUP;
    }
  } visit{visitor_mask_, file};
  has_visitor_ = 1;
  if (is_closed_) {
    visit.error = ESRCH;
  } else {
    Bell bell;
    thread::Service visitor("dgcx-visitor", bell, Callback::to<&Visit::run>(visit));
    visitor.staff(1);
    visitor.dismiss();
  }
  has_visitor_ = 0;
  futex_wake(has_visitor_);
  return visit.error;
}

void SnapshotService::close_to_visitors() {
  is_closed_ = true;
  // A visitor may be waiting for this thread to stop, or for the end of a turn that exit() has cut
  // short.
  while (has_visitor_ != 0 && !gcx::has_turn()) {
    futex_wait_for(has_visitor_, 1, std::chrono::milliseconds(10));
    thread::safepoint();
  }
}

void SnapshotService::stop() {
  if (!is_listening_) return;
  close_to_visitors();
  // Its socket is in another table, so only a call can wake it.
  const int socket = syscall(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (socket < 0) return;
  is_listening_ = false;
  const sockaddr_un address = format::snapshot_socket_of(getpid());
  const bool is_woken = syscall(SYS_connect, socket, &address, sizeof address) == 0;
  syscall(SYS_close, socket);
  if (is_woken) listener_.service().dismiss();
}

void SnapshotService::forget() {
  is_listening_ = false;
  listener_.forget();
  has_visitor_ = 0;
}

}  // namespace dgcx::record
