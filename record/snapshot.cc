#include "record/snapshot.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/errno_guard.h"
#include "record/allocations.h"
#include "record/heap_graph.h"
#include "record/modules.h"
#include "thread/loaded_objects.h"
#include "thread/stopper.h"
#include "thread/straggler.h"

namespace dgcx::record {
namespace {

struct TlsModule {
  size_t number;
  size_t size;
};

// What lets a reader tell whose stack, registers or thread-local variable a root is. World stopped.
void write_thread(RecordBuffer& out, const gcx::ThreadPlace& place,
                  std::span<const TlsModule> modules) {
  out.begin_line()
      .add("thread", thread::kernel_id_of(place.handle))
      .add("stack_end", place.stack_end);
  if (const thread::Whereabouts* stopped = thread::whereabouts_of(place.handle))
    out.add("registers", stopped->side_begin);
  out.begin_array("tls");
  for (const auto& [number, size] : modules) {
    if (const uintptr_t block = thread::thread_local_block(place.handle, number, size))
      out.begin_object(nullptr).add("number", number).add("begin", block).end_object();
  }
  out.end_array().end_line();
}

int refusal() { return gcx::is_in_observer() ? EDEADLK : ESRCH; }

int write_all(RecordFile& file) {
  if (!gcx::may_collect_now()) return refusal();
  gcx::Host& host = *gcx::host();
  RecordBuffer& out = file.buffer();
  const BlockTypes& block_types = g_allocations.block_types();
  file.begin_header(host.description()).add("has_types", block_types.is_open()).end_line();
  MappedVector<TlsModule> modules;
  bool has_memory = true;
  write_modules(out, [&](size_t number, size_t size) {
    has_memory &= modules.push_back({number, size});
  });
  int error = has_memory ? file.flush() : ENOMEM;
  const auto write_heap = [&](const gcx::StoppedHeap& heap) {
    g_allocations.types().write_all(out);
    host.for_each_thread([&](const gcx::ThreadPlace& place) { write_thread(out, place, modules); });
    error = HeapGraph(heap, block_types, file).write();
  };
  if (error == 0 && !gcx::walk_heap(write_heap)) error = ESRCH;
  modules.release();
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
