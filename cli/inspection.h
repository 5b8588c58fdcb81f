// Decides whether a preloaded dgcx can reach a program's collector.
#pragma once

#include <filesystem>
#include <string>

#include "base/elf_image.h"

namespace dgcx::cli {

struct Inspection {
  enum class Verdict : uint8_t {
    kNotD,  // Or a script, or unreadable. Its children may be D.
    kReachable,
    kLinkedIn,
    kUnreachable,
  };

  Verdict verdict = Verdict::kNotD;
  std::string obstacle{};         // For kUnreachable: the cause and the remedy.
  bool has_d_modules = false;     // For kReachable and kLinkedIn.
  bool ignores_settings = false;  // For kLinkedIn: it is privileged, and so sees no DGCX_OPTS.
};

// `privileged` says that running the program changes the user, the group or the capabilities.
Inspection inspect(const ElfImage& program, std::string_view path, uint16_t own_machine,
                   bool privileged);

Inspection inspect(const std::filesystem::path& program);

}  // namespace dgcx::cli
