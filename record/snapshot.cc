#include "record/snapshot.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "arch/cpu/registers.h"
#include "base/errno_guard.h"
#include "gcx/cycle/collection.h"
#include "gcx/mutator/pause.h"
#include "record/heap_graph.h"
#include "record/modules.h"
#include "record/watch.h"
#include "thread/loaded_objects.h"
#include "thread/straggler.h"

namespace dgcx::gcx {
namespace {

using format::Item;

struct TlsModule {
  size_t number;
  size_t size;
};

// What lets a reader tell whose stack, registers or thread-local variable a root is. World stopped.
void write_thread(RecordBuffer& out, const ThreadPlace& place, std::span<const TlsModule> modules) {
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

int write_graph(const Pause& /*pause*/, RecordFile& file, uintptr_t stack_top) {
  file.buffer().begin_line().add("graph", g_heap.spans().map().base()).end_line();
  HeapGraph graph(g_heap.spans(), g_block_types, file);
  const auto ranges_of = [&](Item kind) {
    return [&graph, kind](uintptr_t begin, uintptr_t end) { graph.add_range(kind, begin, end); };
  };
  g_roots.visit([&](const void* root) { graph.add_root(root); }, ranges_of(Item::kRange));
  g_host->scan_static_roots(ranges_of(Item::kRange));
  g_host->scan_roots(stack_top, ranges_of(Item::kThreadRange));
  return graph.finish();
}

int refusal() { return t_in_observer ? EDEADLK : ESRCH; }

// The stack from `stack_top` up is scanned.
[[gnu::noinline]] int write_from(RecordFile& file, uintptr_t stack_top) {
  if (!may_collect_now()) return refusal();
  RecordBuffer& out = file.buffer();
  file.begin_header(g_host->description()).add("has_types", g_block_types.is_open()).end_line();
  MappedVector<TlsModule> modules;
  bool has_memory = true;
  write_modules(out, [&](size_t number, size_t size) {
    has_memory &= modules.push_back({number, size});
  });
  int error = has_memory ? file.flush() : ENOMEM;
  const auto write = [&] {
    const CollectionLocked locked;
    error = ESRCH;
    if (!g_host->may_collect()) return;
    g_heap.finish_sweep();
    const Pause pause;
    g_types.write_all(out);
    g_host->for_each_thread([&](const ThreadPlace& place) { write_thread(out, place, modules); });
    error = write_graph(pause, file, stack_top);
  };
  if (error == 0) g_turns.during([](Turns::Work work) { g_host->hold_roots(work); }, write, [] {});
  modules.release();
  return error;
}

}  // namespace

[[gnu::noinline]] int write_snapshot(RecordFile& file) {
  const ErrnoGuard errno_guard;
  arch::Registers registers;
  arch::capture(registers);
  const int error = write_from(file, arch::stack_pointer());
  file.close();
  explicit_bzero(&registers, sizeof registers);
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
  if (!may_collect_now()) return refusal();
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

}  // namespace dgcx::gcx
