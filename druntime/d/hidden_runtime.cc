#include "druntime/d/hidden_runtime.h"

#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <climits>
#include <span>

#include "base/elf_file.h"
#include "base/options.h"
#include "base/text.h"
#include "druntime/d/adoption.h"
#include "druntime/d/refusal.h"
#include "druntime/d/runtime_file.h"
#include "thread/loaded_objects.h"

namespace dgcx::druntime {
namespace {

constexpr char kOwnFile[] = "/proc/self/exe";

struct Program {
  uintptr_t bias = 0;
  std::span<const Elf64_Phdr> segments;

  std::string_view bytes_of(const Elf64_Phdr& segment) const {
    return {pointer_to<const char>(bias + segment.p_vaddr), segment.p_filesz};
  }
};

// None unless dgcx is a library that was loaded ahead of libc, and so before the program has run.
std::optional<Program> program_to_come() {
  struct Search {
    std::optional<Program> first;
    bool is_ahead = false;
  } search;
  const auto look = [](dl_phdr_info* object, size_t /*size*/, void* context) {
    auto& found = *static_cast<Search*>(context);
    if (!found.first) found.first = {object->dlpi_addr, {object->dlpi_phdr, object->dlpi_phnum}};
    found.is_ahead = file_name_has_prefix(object->dlpi_name, "libdgcx.so");
    return found.is_ahead || file_name_has_prefix(object->dlpi_name, "libc.so") ? 1 : 0;
  };
  dl_iterate_phdr(look, &search);
  return search.is_ahead ? search.first : std::nullopt;
}

// The kernel's link leads to the loader if that was run by name, and any other path may have been
// given to a new file. Without a build id, the unwinder's table pins down every function.
bool is_file_of(const Program& program, const ElfFile& file) {
  const ElfImage* image = file.image();
  const std::string_view headers(reinterpret_cast<const char*>(program.segments.data()),
                                 program.segments.size_bytes());
  if (image == nullptr || image->program_headers() != headers) return false;
  const uint32_t telling = image->build_id().empty() ? PT_GNU_EH_FRAME : PT_NOTE;
  return !has_own_runtime(*image) ||
         std::ranges::all_of(program.segments, [&](const Elf64_Phdr& segment) {
           return segment.p_type != telling ||
                  image->contents_of(segment) == program.bytes_of(segment);
         });
}

bool meet_runtime_in(const Program& program, const ElfImage& file, const char* path) {
  if (has_dgcx_linked_in(file) || !has_own_runtime(file)) return false;
  if (options().use_stock) return true;
  std::array<char, PATH_MAX> real_path{};
  const FileSymbols found =
      read_symbols(file, realpath(path, real_path.data()) != nullptr ? real_path.data() : path,
                   [&](const Elf64_Phdr& segment, uint64_t offset) {
                     return program.bytes_of(segment).data() + offset;
                   });
  if (identify(found.symbols).outcome != Identification::Outcome::kNoRuntime &&
      !found.is_stripped) {
    adopt(found.symbols);
  } else {
    refuse(kStripped);
  }
  return true;
}

bool is_exported_by_program(const SymbolAddresses& linked) {
  return identify(linked).outcome == Identification::Outcome::kKnown &&
         *thread::object_at(address_of(linked[Symbol::kGetThis])).path == '\0';
}

}  // namespace

bool meet_hidden_runtime(const SymbolAddresses& linked) {
  const std::optional<Program> program = program_to_come();
  // Every runtime has thread-local data, and few other programs do.
  if (!program || std::ranges::count(program->segments, PT_TLS, &Elf64_Phdr::p_type) == 0 ||
      is_exported_by_program(linked))
    return false;
  for (const char* path : {kOwnFile, pointer_to<const char>(getauxval(AT_EXECFN))}) {
    if (const ElfFile file(path); is_file_of(*program, file))
      return meet_runtime_in(*program, *file.image(), path);
  }
  return false;
}

void report_hidden_runtime_at(uintptr_t address) {
  const thread::LoadedObject library = thread::object_at(address);
  if (library.tls_size == 0 || *library.path == '\0' || is_runtime_library(library.path)) return;
  const ElfFile file(library.path);
  const ElfImage* image = file.image();
  if (image == nullptr || !has_d_modules(*image) || has_dgcx_linked_in(*image) ||
      image->binds_at_load("_d_dso_registry") || options().use_stock)
    return;
  message("%s keeps its own collector: it is a library with a private copy of the D runtime",
          library.path);
}

}  // namespace dgcx::druntime
