#include "base/lines.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/errno_guard.h"
#include "base/mapped_vector.h"

namespace dgcx {
namespace {

// A few bytes of stack, which do for most paths and files, and a mapping beyond that.
class Room {
 public:
  Room() = default;
  Room(const Room&) = delete;
  Room& operator=(const Room&) = delete;
  ~Room() { large_.release(); }

  char* data() { return is_small() ? small_.data() : large_.begin(); }
  size_t size() const { return is_small() ? small_.size() : large_.mapped_bytes(); }

  // Keeps the contents. False if there is no memory.
  bool reserve(size_t bytes) {
    if (bytes <= size()) return true;
    const bool was_small = is_small();
    if (!large_.reserve(bytes)) return false;
    if (was_small) std::ranges::copy(small_, large_.begin());
    return true;
  }

 private:
  bool is_small() const { return large_.mapped_bytes() == 0; }

  std::array<char, 160> small_{};
  MappedVector<char> large_;
};

// Or -1.
long open_in(std::string_view folder, std::string_view file, Room& room) {
  if (!room.reserve(folder.size() + file.size() + 2)) return -1;
  char* end = std::ranges::copy(folder, room.data()).out;
  *end++ = '/';
  *std::ranges::copy(file, end).out = '\0';
  return syscall(SYS_openat, AT_FDCWD, room.data(), O_RDONLY | O_CLOEXEC | O_NOCTTY);
}

bool read_lines(long descriptor, Room& room, FunctionRef<bool(std::string_view)> visit) {
  for (size_t kept = 0; room.reserve(kept + 1);) {
    const long count = syscall(SYS_read, descriptor, room.data() + kept, room.size() - kept);
    if (count < 0 && errno == EINTR) continue;
    if (count == 0 && kept != 0) return visit({room.data(), kept});
    if (count <= 0) break;
    const bool is_full = kept + count == room.size();
    std::string_view rest(room.data(), kept + count);
    for (size_t end = 0; (end = rest.find('\n')) != std::string_view::npos;) {
      if (!visit({rest.data(), end})) return false;
      rest.remove_prefix(end + 1);
    }
    kept = rest.size();
    memmove(room.data(), rest.data(), kept);
    if (is_full) room.reserve(os_page_size());  // For fewer calls, if it can be had.
  }
  return true;
}

}  // namespace

bool for_each_line_while(std::string_view folder, const char* file,
                         FunctionRef<bool(std::string_view)> visit) {
  const ErrnoGuard errno_guard;
  Room room;
  const long descriptor = open_in(folder, file, room);
  if (descriptor < 0) return true;
  const bool has_read_all = read_lines(descriptor, room, visit);
  syscall(SYS_close, descriptor);
  return has_read_all;
}

void for_each_line(std::string_view folder, const char* file,
                   FunctionRef<void(std::string_view)> visit) {
  for_each_line_while(folder, file, [&](std::string_view line) {
    visit(line);
    return true;
  });
}

}  // namespace dgcx
