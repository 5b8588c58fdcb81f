// The fields of classes and structs, from debug information.
#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <optional>
#include <string>

namespace dgcx::cli {

class Aggregate {
 public:
  explicit Aggregate(Dwarf_Die die) : die_(die) {}

  uint64_t size() const;
  bool is_class() const;
  // ".owner.name", or empty.
  std::string field_at(uint64_t offset) const;

 private:
  Dwarf_Die die_;
};

class Aggregates {
 public:
  // Null for a file without debug information.
  explicit Aggregates(Dwarf* dwarf);

  // By its name in D, with the module. Nothing if that could be either of two.
  std::optional<Aggregate> find(const std::string& name) const;

 private:
  struct Entry {
    std::string scope;
    Dwarf_Die die;
  };

  void add_all_in(Dwarf_Die parent, const std::string& scope);

  std::multimap<std::string, Entry> by_own_name_;
};

}  // namespace dgcx::cli
