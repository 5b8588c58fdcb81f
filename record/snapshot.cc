#include "record/snapshot.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/errno_guard.h"
#include "record/allocations.h"
#include "record/copy_of_process.h"
#include "record/heap_graph.h"
#include "record/modules.h"
#include "thread/loaded_objects.h"
#include "thread/stopper.h"
#include "thread/straggler.h"

namespace dgcx::record {
namespace {

// What lets a reader tell whose stack, registers or thread-local variable a root is. World stopped.
void write_thread(RecordBuffer& out, const gcx::ThreadPlace& place,
                  std::span<const ModuleSegment> segments) {
  out.begin_line()
      .add("thread", thread::kernel_id_of(place.handle))
      .add("stack_end", place.stack_end);
  if (const thread::Whereabouts* stopped = thread::whereabouts_of(place.handle))
    out.add("registers", stopped->side_begin);
  out.begin_array("tls");
  for (const auto& [code, number, size] : segments) {
    if (number == 0) continue;
    if (const uintptr_t block = thread::thread_local_block(place.handle, number, size))
      out.begin_object(nullptr).add("number", number).add("begin", block).end_object();
  }
  out.end_array().end_line();
}

// The outermost words of a stack that may be return addresses, which tell what a fiber runs.
DGCX_READS_ANY_MEMORY void write_frames(RecordBuffer& out, std::span<const uintptr_t> stack,
                                        std::span<const ModuleSegment> segments) {
  constexpr size_t kMostFrames = 24;
  constexpr size_t kMostWords = 4096;
  out.begin_line().add("stack", address_of(stack.data() + stack.size())).begin_array("frames");
  size_t count = 0;
  for (size_t i = 0; i < std::min(stack.size(), kMostWords) && count < kMostFrames; ++i) {
    const uintptr_t word =
        pointer_to<const AnyWord>(address_of(stack.data()))[stack.size() - 1 - i];
    const auto holds_it = [word](const ModuleSegment& segment) {
      return word - segment.code.begin < segment.code.size();
    };
    if (std::ranges::none_of(segments, holds_it)) continue;
    out.add(nullptr, word);
    ++count;
  }
  out.end_array().end_line();
}

int write_heap(RecordFile& file, const gcx::StoppedHeap& heap,
               std::span<const ModuleSegment> segments) {
  RecordBuffer& out = file.buffer();
  g_allocations.types().write_all(out);
  gcx::host()->for_each_thread(
      [&](const gcx::ThreadPlace& place) { write_thread(out, place, segments); });
  heap.for_each_root([&](const gcx::Root& root) {
    if (root.kind == gcx::Root::Kind::kThread) write_frames(out, root.words, segments);
  });
  return HeapGraph(heap, file).write();
}

// A copy may be refused, run out of memory, or lack a range that the program has kept from its
// children. Only a regular file can then be written again.
int write_heap(RecordFile& file, std::span<const ModuleSegment> segments) {
  const std::optional<off_t> start = file.size();
  CopyOfProcess copy;
  bool has_copy = false;
  int error = ESRCH;
  if (start) {
    gcx::walk_heap([&](const gcx::StoppedHeap& heap) {
      has_copy = copy.start(file.descriptor(), [&] { return write_heap(file, heap, segments); });
    });
    if (const std::optional<int> result = has_copy ? copy.wait() : std::nullopt) return *result;
    if (!file.cut_to(*start)) return errno;
  }
  gcx::walk_heap([&](const gcx::StoppedHeap& heap) { error = write_heap(file, heap, segments); });
  return error;
}

int refusal() { return gcx::is_in_observer() ? EDEADLK : ESRCH; }

int write_all(RecordFile& file) {
  if (!gcx::may_collect_now()) return refusal();
  file.begin_header(gcx::host()->description())
      .add("has_types", g_allocations.tags_blocks())
      .end_line();
  MappedVector<ModuleSegment> segments;
  bool has_memory = true;
  write_modules(file.buffer(),
                [&](const ModuleSegment& segment) { has_memory &= segments.push_back(segment); });
  int error = has_memory ? file.flush() : ENOMEM;
  if (error == 0) error = write_heap(file, segments);
  segments.release();
  return error;
}

}  // namespace

int write_snapshot(RecordFile& file) {
  const ErrnoGuard errno_guard;
  const int error = write_all(file);
  file.close();
  return error;
}

int write_snapshot_to(int descriptor) {
  // Not on the stack, which may be a fiber's.
  void* memory = map_memory(sizeof(RecordFile));
  if (memory == nullptr) return ENOMEM;
  auto* file = new (memory) RecordFile;
  file->borrow(format::kSnapshot, descriptor);
  const int error = write_snapshot(*file);
  unmap_memory(memory, sizeof(RecordFile));
  return error;
}

int save_snapshot(const char* path) {
  if (!gcx::may_collect_now()) return refusal();
  const int descriptor = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (descriptor < 0) return errno;
  struct stat status {};
  int error = fstat(descriptor, &status) != 0 ? errno : 0;
  if (error == 0 && S_ISREG(status.st_mode)) {
    if (status.st_uid != geteuid()) {
      error = EACCES;
    } else if (fchmod(descriptor, 0600) != 0 || ftruncate(descriptor, 0) != 0) {
      error = errno;
    }
  }
  if (error == 0) error = write_snapshot_to(descriptor);
  syscall(SYS_close, descriptor);
  return error;
}

}  // namespace dgcx::record
