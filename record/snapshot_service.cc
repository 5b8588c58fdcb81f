#include "record/snapshot_service.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "base/message.h"
#include "record/formats.h"
#include "record/snapshot.h"
#include "thread/residence.h"

// System calls are made directly, since sanitizers and preloaded libraries assume one table.

namespace dgcx::record {
namespace {

bool is_from_this_user_or_root(int connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return syscall(SYS_getsockopt, connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         (peer.uid == geteuid() || peer.uid == 0);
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
  if (!is_from_this_user_or_root(connection)) return EACCES;
  const int file = receive_file(connection);
  if (file < 0) return EPROTO;
  // The program would stay stopped for as long as a pipe's reader liked.
  struct stat status {};
  const int error = fstat(file, &status) == 0 && S_ISREG(status.st_mode)
                        ? visitors_.send([&] { return write_snapshot_to(file); })
                        : EINVAL;
  syscall(SYS_close, file);
  return error;
}

void SnapshotService::stop() {
  if (!is_listening_) return;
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
}

}  // namespace dgcx::record
