#include "thread/imports.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <span>

#include "base/lock_order.h"
#include "base/math.h"
#include "thread/loaded_objects.h"

namespace dgcx::thread {
namespace {

using Visitor = FunctionRef<void(const Import&)>;

void visit_imports_of(const dl_phdr_info& object, Visitor visit) {
  Range extent{UINTPTR_MAX, 0};
  const Elf64_Dyn* entry = nullptr;
  for (const Elf64_Phdr& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    const uintptr_t begin = object.dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_DYNAMIC) entry = pointer_to<const Elf64_Dyn>(begin);
    if (segment.p_type == PT_LOAD)
      extent = {std::min(extent.begin, begin), std::max(extent.end, begin + segment.p_memsz)};
  }
  std::span<const Elf64_Rela> calls;
  const Elf64_Sym* symbols = nullptr;
  const char* names = nullptr;
  for (; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    // The loader has added the object's address to these only where it could write.
    const uintptr_t address =
        entry->d_un.d_ptr + (entry->d_un.d_ptr < extent.begin ? object.dlpi_addr : 0);
    if (entry->d_tag == DT_JMPREL) calls = {pointer_to<const Elf64_Rela>(address), calls.size()};
    if (entry->d_tag == DT_PLTRELSZ) calls = {calls.data(), entry->d_un.d_val / sizeof(Elf64_Rela)};
    if (entry->d_tag == DT_SYMTAB) symbols = pointer_to<const Elf64_Sym>(address);
    if (entry->d_tag == DT_STRTAB) names = pointer_to<const char>(address);
  }
  if (calls.data() == nullptr || symbols == nullptr || names == nullptr) return;
  for (const Elf64_Rela& call : calls) {
    const Elf64_Sym& symbol = symbols[ELF64_R_SYM(call.r_info)];
    visit({names + symbol.st_name, pointer_to<uintptr_t>(object.dlpi_addr + call.r_offset), extent,
           symbol.st_shndx != SHN_UNDEF});
  }
}

}  // namespace

void for_each_import(Visitor visit) {
  const auto visit_object = [](dl_phdr_info* object, size_t /*size*/, void* context) {
    visit_imports_of(*object, *static_cast<Visitor*>(context));
    return 0;
  };
  expect_to_take(Rank::kLoader);
  dl_iterate_phdr(visit_object, &visit);
}

bool redirect(const Import& import, const void* original, const void* replacement) {
  const auto is_in_caller = [&](uintptr_t code) {
    return code - import.object.begin < import.object.size();
  };
  const bool will_find_it = is_in_caller(*import.slot) &&
                            (!import.is_defined_there || is_in_caller(address_of(original)));
  if (original == nullptr || (*import.slot != address_of(original) && !will_find_it)) return false;
  return with_page_writable(address_of(import.slot), [&] {
    // Release: another thread must not call the replacement before it has been set up.
    __atomic_store_n(import.slot, address_of(replacement), __ATOMIC_RELEASE);
  });
}

// A library joins the global scope only after its constructors have run.
void* global_symbol(const char* name) {
  expect_to_take(Rank::kLoader);
  void* scope = dlopen(nullptr, RTLD_LAZY);
  void* found = scope == nullptr ? nullptr : dlsym(scope, name);
  dlerror();  // The program must not see dgcx's failed lookups.
  return found;
}

bool came_with_process() {
  const char* own = object_at(reinterpret_cast<uintptr_t>(came_with_process)).path;
  return *own == '\0' || object_at(address_of(global_symbol("dgcx_anchor"))).path == own;
}

}  // namespace dgcx::thread
