#pragma once

#include <elfutils/libdwfl.h>

#include <memory>
#include <optional>

#include "cli/symbols/aggregates.h"
#include "cli/symbols/source_map.h"

namespace dgcx::cli {

// The symbols and debug information of a program or a library, also where they are in a file apart.
// Addresses are as in the file.
class Binary {
 public:
  struct Symbol {
    std::string_view name;
    uint64_t address;
    uint64_t size;
  };

  // A file that cannot be read has no symbols.
  explicit Binary(const std::string& path);

  bool is_readable() const { return module_ != nullptr; }
  std::vector<uint64_t> build_id() const;
  // What compilers have said of themselves.
  std::string_view comments() const;

  // The address of its first byte.
  uint64_t start() const;
  const std::vector<Symbol>& symbols() const { return symbols_; }
  const Symbol* symbol_at(uint64_t address) const { return find(symbols_, address); }
  const Symbol* thread_local_at(uint64_t offset) const { return find(thread_locals_, offset); }

  // The innermost inlined function first, and never empty.
  std::vector<SourceFrame> frames_at(uint64_t address);
  const Aggregates& aggregates();

 private:
  static const Symbol* find(const std::vector<Symbol>& sorted, uint64_t address);

  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
  Dwfl_Module* module_ = nullptr;
  std::vector<Symbol> symbols_;
  std::vector<Symbol> thread_locals_;
  std::optional<SourceMap> source_;
  std::optional<Aggregates> aggregates_;
  Dwarf_Addr source_bias_ = 0;
};

}  // namespace dgcx::cli
