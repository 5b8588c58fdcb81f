// Says what a root is, from its address and from what a snapshot tells of modules and threads.
#pragma once

#include "cli/symbols/modules.h"
#include "record/formats.h"

namespace dgcx::cli {

struct RootRange {
  record::format::Item kind;
  uint64_t begin;
  uint64_t end;
};

struct RootName {
  std::string text;
  uint64_t begin;  // Of what it names.
  bool is_stack = false;
  bool is_fiber = false;  // The text is then the function that it runs.
};

class RootNames {
 public:
  RootNames(uint64_t pid, Modules& modules) : pid_(pid), modules_(modules) {}

  // Returns whether the line lists a module, a thread or the frames of a stack.
  bool read(const Fields& line);

  // Of the word at this address in the range.
  RootName name_of(const RootRange& range, uint64_t address);

 private:
  struct ThreadLocals {
    const Module* module;
    std::string thread;
  };

  const std::string& demangled(std::string_view symbol);
  std::optional<RootName> name_thread_local(uint64_t address);
  const std::string& function_of(const std::vector<uint64_t>& frames);

  uint64_t pid_;
  Modules& modules_;
  std::map<uint64_t, std::string> stacks_;     // Threads, by the end of their stack,
  std::map<uint64_t, std::string> registers_;  // and by the start of their saved registers.
  std::map<uint64_t, ThreadLocals> thread_locals_;
  std::map<uint64_t, std::vector<uint64_t>> frames_;  // By the end of their stack.
  std::map<std::vector<uint64_t>, std::string> functions_;
  std::map<std::string_view, std::string> demangled_;
};

}  // namespace dgcx::cli
