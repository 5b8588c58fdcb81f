#include "cli/heap/request.h"

#include <algorithm>
#include <csignal>
#include <fstream>

#include "cli/records/destination.h"
#include "cli/records/output_file.h"
#include "record/formats.h"

namespace dgcx::cli {
namespace {

namespace format = record::format;
namespace fs = std::filesystem;

constexpr char kOtherUser[] = "it belongs to another user, and only that user or root may ask";

Failure refusal(pid_t process, const std::string& why) {
  return {kUsageStatus,
          "cannot take a snapshot of process " + std::to_string(process) + ": " + why};
}

// A field of /proc/PID/status.
std::string status_of(pid_t process, const std::string& key) {
  std::ifstream status("/proc/" + std::to_string(process) + "/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key + ":\t")) return line.substr(key.size() + 2);
  }
  return {};
}

Descriptor connect_to(pid_t process) {
  if (kill(process, 0) != 0)
    throw refusal(process, errno == ESRCH ? "there is no such process" : kOtherUser);
  if (status_of(process, "State").starts_with('T') || status_of(process, "State").starts_with('t'))
    throw refusal(process, "it is stopped");
  Descriptor connection(checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket"));
  const sockaddr_un address = format::snapshot_socket_of(process);
  ucred peer{};
  socklen_t size = sizeof peer;
  // Anyone can listen under any name, and would be given the file.
  if (connect(connection.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) !=
          0 ||
      getsockopt(connection.number(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      peer.pid != process) {
    throw refusal(
        process,
        "it is not listening. Start it with `dgcx run --snapshots`, or with DGCX_OPTS=snapshots=1. "
        "It listens once it has allocated. If it is in a container, ask from inside that.");
  }
  return connection;
}

// Returns the reply, or ESRCH if there is none.
int ask(const Descriptor& connection, int file) {
  format::SnapshotRequest request;
  cmsghdr& part = *reinterpret_cast<cmsghdr*>(request.control);
  part.cmsg_len = CMSG_LEN(sizeof file);
  part.cmsg_level = SOL_SOCKET;
  part.cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(&part), &file, sizeof file);
  sendmsg(connection.number(), &request.message, MSG_NOSIGNAL);  // A refusal may have come already.
  uint8_t reply = 0;
  return recv(connection.number(), &reply, 1, 0) == 1 ? reply : ESRCH;
}

std::string explain(int error) {
  if (error == EACCES) return kOtherUser;
  if (error == ESRCH) return "it has ended";
  if (error == EINVAL) return "a snapshot must go to a regular file";
  if (error == ENOTSUP) return "its runtime lets no other thread join it";
  return std::strerror(error);
}

// Snapshots of one process are there to be compared, so none replaces another.
fs::path unused_name_for(pid_t process) {
  std::string stem = status_of(process, "Name") + "." + std::to_string(process);
  std::ranges::replace(stem, '/', '_');
  fs::path path = stem + ".heap";
  for (int number = 2; fs::exists(path); ++number)
    path = stem + "." + std::to_string(number) + ".heap";
  return path;
}

}  // namespace

fs::path request_snapshot(pid_t process, fs::path path) {
  if (path.empty()) path = unused_name_for(process);
  const Descriptor connection = connect_to(process);
  check_destination(path);
  OutputFile file(path, OutputFile::Readers::kOwner);
  const int error = ask(connection, file.descriptor());
  // What a program wrote before it was killed can still be read.
  if (error != 0 && (error != ESRCH || lseek(file.descriptor(), 0, SEEK_END) <= 0))
    throw refusal(process, explain(error));
  file.commit();
  return path;
}

}  // namespace dgcx::cli
