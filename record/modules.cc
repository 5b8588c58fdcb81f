#include "record/modules.h"

#include <link.h>

#include <cstdlib>
#include <cstring>

#include "base/lock_order.h"
#include "record/file_pattern.h"

namespace dgcx::record {
namespace {

void write_build_id(RecordBuffer& out, uintptr_t notes, const ElfW(Phdr) & segment) {
  const size_t alignment = std::max<size_t>(segment.p_align, 4);
  for (uintptr_t at = notes; at + sizeof(ElfW(Nhdr)) <= notes + segment.p_memsz;) {
    const auto& note = *pointer_to<const ElfW(Nhdr)>(at);
    const uintptr_t contents = round_up(at + sizeof note + note.n_namesz, alignment);
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU") {
      out.begin_array("build_id");
      for (const uint8_t byte : std::span(pointer_to<const uint8_t>(contents), note.n_descsz))
        out.add(nullptr, byte);
      out.end_array();
    }
    at = round_up(contents + note.n_descsz, alignment);
  }
}

}  // namespace

uint64_t module_generation() {
  uint64_t loads = 0;
  const auto read = [](dl_phdr_info* object, size_t /*size*/, void* result) {
    *static_cast<uint64_t*>(result) = object->dlpi_adds;
    return 1;
  };
  expect_to_take(Rank::kLoader);
  dl_iterate_phdr(read, &loads);
  return loads;
}

void write_modules(RecordBuffer& out, FunctionRef<void(const ModuleSegment&)> note) {
  auto write = [&](const dl_phdr_info& object) {
    static constinit Path path{};  // The loader's lock guards it. A fiber's stack may be small.
    const char* name = *object.dlpi_name != '\0' ? object.dlpi_name : "/proc/self/exe";
    out.begin_line().add("module", realpath(name, path.data()) != nullptr ? path.data() : name);
    uintptr_t begin = UINTPTR_MAX;
    uintptr_t end = 0;
    for (const ElfW(Phdr) & segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
      const uintptr_t address = object.dlpi_addr + segment.p_vaddr;
      if (segment.p_type == PT_LOAD) {
        begin = std::min(begin, address);
        end = std::max(end, address + segment.p_memsz);
        if ((segment.p_flags & PF_X) != 0) note({{address, address + segment.p_memsz}, 0, 0});
      } else if (segment.p_type == PT_NOTE) {
        write_build_id(out, address, segment);
      } else if (segment.p_type == PT_TLS) {
        out.add("tls_number", object.dlpi_tls_modid).add("tls_size", segment.p_memsz);
        note({{}, object.dlpi_tls_modid, segment.p_memsz});
      }
    }
    out.add("bias", object.dlpi_addr).add("begin", begin).add("end", end).end_line();
  };
  const auto visit = [](dl_phdr_info* object, size_t /*size*/, void* context) {
    (*static_cast<decltype(write)*>(context))(*object);
    return 0;
  };
  expect_to_take(Rank::kLoader);
  dl_iterate_phdr(visit, &write);
}

}  // namespace dgcx::record
