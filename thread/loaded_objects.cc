// libc reports only the calling thread's TLS blocks. Those of other threads are read from their
// dynamic thread vectors, which the ELF TLS ABI puts at a fixed place near the thread pointer.

#include "thread/loaded_objects.h"

#include <link.h>

#include <array>
#include <span>

#include "arch/linux/readable.h"
#include "config.h"

// From glibc 2.35.
extern "C" [[gnu::weak, gnu::visibility("default")]] int find_object(
    uintptr_t address, void* result) asm("_dl_find_object");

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

// The thread may have been stopped while it was updating its vector, or may not have updated it
// since a library was unloaded. So nothing in it is trusted to be mapped.
DGCX_READS_ANY_MEMORY VectorEntry entry_of(pthread_t thread, size_t module, size_t size) {
  const uintptr_t thread_pointer =
      thread + (address_of(__builtin_thread_pointer()) - pthread_self());
  const auto* vector = *pointer_to<const VectorEntry*>(thread_pointer + DGCX_DTV_OFFSET);
  if (!arch::is_mapped(address_of(vector) - sizeof *vector, (module + 2) * sizeof *vector) ||
      module > vector[-1].block || !arch::is_mapped(vector[module].block, size))
    return {};
  return {vector[module].block, vector[module].allocation};
}

}  // namespace

uintptr_t thread_local_block(pthread_t thread, size_t module, size_t size) {
  return entry_of(thread, module, size).block;
}

std::optional<ptrdiff_t> static_block_offset(size_t module, size_t size) {
  const VectorEntry entry = entry_of(pthread_self(), module, size);
  if (entry.block == 0 || entry.allocation != 0) return {};
  return entry.block - pthread_self();
}

LoadedObject object_at(uintptr_t address) {
  std::array<uint64_t, 16> unused;
  if (find_object != nullptr && find_object(address, unused.data()) != 0) return {};
  expect_to_take(Rank::kLoader);
  LoadedObject found{.segment = address};
  const auto search = [](dl_phdr_info* object, size_t /*size*/, void* context) {
    auto& result = *static_cast<LoadedObject*>(context);
    LoadedObject each{object->dlpi_name, 0, object->dlpi_tls_modid};
    for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      const uintptr_t start = round_down(object->dlpi_addr + segment.p_vaddr, kWordSize);
      if (segment.p_type == PT_LOAD && result.segment - start < segment.p_memsz)
        each.segment = start;
      if (segment.p_type == PT_TLS) each.tls_size = segment.p_memsz;
    }
    if (each.segment != 0) result = each;
    return each.segment != 0 ? 1 : 0;
  };
  return dl_iterate_phdr(search, &found) != 0 ? found : LoadedObject{};
}

bool with_page_writable(uintptr_t address, FunctionRef<void()> write) {
  const size_t page_size = os_page_size();
  int protection = PROT_READ | PROT_WRITE;
  expect_to_take(Rank::kLoader);
  for_each_segment([&](const dl_phdr_info& object, const ElfW(Phdr) & segment) {
    const uintptr_t begin = object.dlpi_addr + segment.p_vaddr;
    const uintptr_t end = begin + segment.p_memsz;
    if (address < begin || address >= end) return;
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0)
      protection = PROT_READ | ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
    if (segment.p_type == PT_GNU_RELRO && address < round_down(end, page_size))
      protection = PROT_READ;
  });
  const uintptr_t page = round_down(address, page_size);
  const bool is_read_only = (protection & PROT_WRITE) == 0;
  if (is_read_only && !protect_pages(page, page_size, protection | PROT_WRITE)) return false;
  write();
  if (is_read_only) protect_pages(page, page_size, protection);
  return true;
}

void with_loader_locked(FunctionRef<void()> body) {
  const auto run = [](dl_phdr_info* /*object*/, size_t /*size*/, void* context) {
    (*static_cast<FunctionRef<void()>*>(context))();
    return 1;
  };
  expect_to_take(Rank::kLoader);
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
    for_each_attached([&](const Member& member) {
      const uintptr_t block =
          thread_local_block(member.handle, object.dlpi_tls_modid, segment.p_memsz);
      if (block != 0) visit(block, block + segment.p_memsz);
    });
  });
}

size_t total_tls_size() {
  size_t total = 0;
  expect_to_take(Rank::kLoader);
  for_each_segment([&](const dl_phdr_info& /*object*/, const ElfW(Phdr) & segment) {
    if (segment.p_type == PT_TLS) total += segment.p_memsz + 2 * segment.p_align;
  });
  return total;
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
