// What the library and the tools that read its records agree on. docs/formats.md describes them.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <string_view>

namespace dgcx::record::format {

// Every record starts with this, the name of its kind, and the rest of a line of JSON.
inline constexpr char kMagic[] = R"({"dgcx":")";
inline constexpr char kLog[] = "log";
inline constexpr char kProfile[] = "profile";
inline constexpr char kSnapshot[] = "snapshot";
inline constexpr unsigned kVersion = 1;

// Why a pause missed its goal, in the order of gcx::Miss.
inline constexpr std::array kMisses{"asked for",      "no tracking", "no retreat", "stopping",
                                    "finding writes", "roots",       "marking"};

// Shared by a process and all that it starts, so that they can tell each other's files from old
// ones.
inline constexpr char kRunVariable[] = "DGCX_RUN";

// The descriptor that a path stands for, or -1. Opening these anew would fail for a socket, and
// write over a file.
constexpr int standard_stream_of(std::string_view path) {
  return path == "/dev/stdout" ? 1 : path == "/dev/stderr" ? 2 : -1;
}

// The numbers of types that have no name.
using TypeId = uint16_t;
inline constexpr TypeId kUntyped = 0;
inline constexpr TypeId kGrowthInPlace = 1;
inline constexpr TypeId kFirstNamedType = 2;

// Before the mangled name of an associative array, for one of its entries.
inline constexpr char kEntryPrefix = '@';

// What each item in a snapshot's graph starts with.
enum class Item : uint8_t { kEnd, kBlock, kRegisteredRoot, kRange, kThreadRange };

// A process that serves snapshots listens here. A client sends one byte with the descriptor of a
// file, and once that has been written gets one byte back: 0, or an error number.
inline sockaddr_un snapshot_socket_of(pid_t process) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  // The leading zero makes the name abstract, so that no file is left behind.
  snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "dgcx-snapshots-%d", process);
  return address;
}

// The one byte and the one descriptor.
struct SnapshotRequest {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr message{nullptr, 0, &data, 1, control, sizeof control, 0};
};

}  // namespace dgcx::record::format
