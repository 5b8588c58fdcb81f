// libc reports only the calling thread's TLS blocks. Those of other threads are read from their
// dynamic thread vectors, which the ELF TLS ABI puts at a fixed place near the thread pointer.

#include "thread/loaded_objects.h"

#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <span>

#include "base/mapping.h"
#include "config.h"

namespace dgcx::thread {
namespace {

// glibc's dtv_t. Entry -1 holds the vector's length.
struct VectorEntry {
  uintptr_t block;
  uintptr_t allocation;
};

using SegmentVisitor = FunctionRef<void(const dl_phdr_info&, const ElfW(Phdr)&)>;

void for_each_segment(SegmentVisitor visit) {
  const auto visit_object = [](dl_phdr_info* object, size_t /*size*/, void* context) {
    for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      (*static_cast<SegmentVisitor*>(context))(*object, segment);
    }
    return 0;
  };
  dl_iterate_phdr(visit_object, &visit);
}

bool is_mapped(uintptr_t begin, size_t size) {
  const uintptr_t page = round_down(begin, os_page_size());
  return begin != 0 && syscall(SYS_msync, page, begin + size - page, MS_ASYNC) == 0;
}

}  // namespace

// The thread may have been stopped while it was updating its vector, or may not have updated it
// since a library was unloaded. So nothing in it is trusted to be mapped.
DGCX_READS_ANY_MEMORY uintptr_t thread_local_block(pthread_t thread, size_t module, size_t size) {
  const uintptr_t thread_pointer =
      thread + (address_of(__builtin_thread_pointer()) - pthread_self());
  const auto* vector = *pointer_to<const VectorEntry*>(thread_pointer + DGCX_DTV_OFFSET);
  if (!is_mapped(address_of(vector) - sizeof *vector, (module + 2) * sizeof *vector) ||
      module > vector[-1].block)
    return 0;
  return is_mapped(vector[module].block, size) ? vector[module].block : 0;
}

void with_loader_locked(FunctionRef<void()> body) {
  const auto run = [](dl_phdr_info* /*object*/, size_t /*size*/, void* context) {
    (*static_cast<FunctionRef<void()>*>(context))();
    return 1;
  };
  expect_no_lock();
  dl_iterate_phdr(run, &body);
}

void scan_static_data(RangeVisitor visit) {
  for_each_segment([&](const dl_phdr_info& object, const ElfW(Phdr) & segment) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) return;
    visit(object.dlpi_addr + segment.p_vaddr, object.dlpi_addr + segment.p_vaddr + segment.p_memsz);
  });
}

void scan_thread_locals(RangeVisitor visit) {
  for_each_segment([&](const dl_phdr_info& object, const ElfW(Phdr) & segment) {
    if (segment.p_type != PT_TLS) return;
    for_each_attached([&](const Record& record) {
      const uintptr_t block =
          thread_local_block(record.handle, object.dlpi_tls_modid, segment.p_memsz);
      if (block != 0) visit(block, block + segment.p_memsz);
    });
  });
}

bool can_find_thread_locals() {
  bool agrees = true;
  for_each_segment([&](const dl_phdr_info& object, const ElfW(Phdr) & segment) {
    if (segment.p_type != PT_TLS || object.dlpi_tls_data == nullptr || segment.p_memsz == 0) return;
    agrees &= thread_local_block(pthread_self(), object.dlpi_tls_modid, segment.p_memsz) ==
              address_of(object.dlpi_tls_data);
  });
  return agrees;
}

}  // namespace dgcx::thread
