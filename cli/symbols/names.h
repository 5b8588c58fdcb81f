// Mangled names, made readable by libiberty. What it cannot read stays as it is.
#pragma once

#include <map>
#include <string>

#include "cli/records/reader.h"

namespace dgcx::cli {

// Of a function or a variable, in D or C++, without parameters.
std::string demangle_symbol(const std::string& symbol);
std::string demangle_type(const std::string& mangled);

// The types of a profile or a snapshot, by number.
class TypeNames {
 public:
  TypeNames();

  // Returns whether the line names a type.
  bool read(const Fields& line);
  // Damage if the number is unknown.
  const std::string& operator[](uint64_t number) const;

 private:
  std::map<uint64_t, std::string> names_;
};

}  // namespace dgcx::cli
