// The program and its libraries, as a profile or a snapshot lists them.
#pragma once

#include <deque>

#include "cli/records/reader.h"
#include "cli/symbols/binary.h"

namespace dgcx::cli {

struct Module {
  std::string path;
  std::vector<uint64_t> build_id;
  uint64_t bias, begin, end;
  uint64_t tls_number, tls_size;

  bool operator==(const Module&) const = default;
  std::string name() const { return std::filesystem::path(path).filename(); }
};

class Modules {
 public:
  // Returns whether the line lists a module. One that is listed later hides those at its addresses.
  bool read(const Fields& line);

  // The program is first.
  const std::deque<Module>& all() const { return modules_; }
  // Or null.
  const Module* at(uint64_t address) const;

  // Has no symbols, and says so on standard error, if the file is gone or has been rebuilt.
  Binary& binary_of(const Module& module);

 private:
  std::deque<Module> modules_;
  std::vector<const Module*> latest_last_;
  std::map<const Module*, Binary> binaries_;
};

}  // namespace dgcx::cli
