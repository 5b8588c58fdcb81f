#include "cli/symbols/binary.h"

#include <algorithm>
#include <filesystem>

namespace dgcx::cli {
namespace {

constexpr Dwfl_Callbacks kCallbacks{dwfl_build_id_find_elf, dwfl_standard_find_debuginfo,
                                    dwfl_offline_section_address, nullptr};

}  // namespace

Binary::Binary(const std::string& path) : session_(dwfl_begin(&kCallbacks), dwfl_end) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return;
  module_ = dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true);
  dwfl_report_end(session_.get(), nullptr, nullptr);
  for (int i = 1, count = dwfl_module_getsymtab(module_); i < count; ++i) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    const char* name =
        dwfl_module_getsym_info(module_, i, &symbol, &address, nullptr, nullptr, nullptr);
    if (name == nullptr || symbol.st_shndx == SHN_UNDEF || symbol.st_size == 0) continue;
    if (GELF_ST_TYPE(symbol.st_info) == STT_TLS) {
      thread_locals_.push_back({name, symbol.st_value, symbol.st_size});
    } else {
      symbols_.push_back({name, address, symbol.st_size});
    }
  }
  std::ranges::sort(symbols_, {}, &Symbol::address);
  std::ranges::sort(thread_locals_, {}, &Symbol::address);
}

std::vector<uint64_t> Binary::build_id() const {
  const unsigned char* bytes = nullptr;
  GElf_Addr address = 0;
  const int length = dwfl_module_build_id(module_, &bytes, &address);
  return {bytes, bytes + std::max(length, 0)};
}

std::string_view Binary::comments() const {
  GElf_Addr bias = 0;
  Elf* file = dwfl_module_getelf(module_, &bias);
  size_t names = 0;
  elf_getshdrstrndx(file, &names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file, section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    const char* name = elf_strptr(file, names, header.sh_name);
    if (name == nullptr || std::string_view(name) != ".comment") continue;
    if (const Elf_Data* data = elf_getdata(section, nullptr);
        data != nullptr && data->d_buf != nullptr)
      return {static_cast<const char*>(data->d_buf), data->d_size};
  }
  return {};
}

const Binary::Symbol* Binary::find(const std::vector<Symbol>& sorted, uint64_t address) {
  auto after = std::ranges::upper_bound(sorted, address, {}, &Symbol::address);
  if (after == sorted.begin()) return nullptr;
  const Symbol& symbol = *--after;
  return address - symbol.address < symbol.size ? &symbol : nullptr;
}

uint64_t Binary::start() const {
  Dwarf_Addr start = 0;
  dwfl_module_info(module_, nullptr, &start, nullptr, nullptr, nullptr, nullptr, nullptr);
  return start;
}

const Aggregates& Binary::aggregates() {
  if (!aggregates_) aggregates_.emplace(dwfl_module_getdwarf(module_, &source_bias_));
  return *aggregates_;
}

std::vector<SourceFrame> Binary::frames_at(uint64_t address) {
  if (!source_) source_.emplace(dwfl_module_getdwarf(module_, &source_bias_));
  std::vector<SourceFrame> frames = source_->frames_at(address - source_bias_);
  if (frames.empty()) frames.emplace_back();
  if (const Symbol* function = symbol_at(address)) frames.back().symbol = function->name;
  return frames;
}

}  // namespace dgcx::cli
