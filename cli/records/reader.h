// Reads the lines of JSON that every log, profile and snapshot starts with.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "cli/failure.h"

namespace dgcx::cli {

// What a visitor of lines throws at one that makes no sense.
class Damage : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A line, or an object in one. A field that is missing or of another type is Damage.
class Fields {
 public:
  explicit Fields(const nlohmann::json& object) : object_(&object) {}

  bool has(const char* key) const;
  uint64_t number(const char* key) const;
  uint64_t number_or(const char* key, uint64_t absent) const {
    return has(key) ? number(key) : absent;
  }
  std::string text(const char* key) const;
  std::vector<uint64_t> numbers(const char* key) const;
  std::vector<Fields> objects(const char* key) const;

 private:
  const nlohmann::json* object_;
};

// Who wrote a record. A log that has lost its start does not say, and has no process id.
struct Origin {
  std::string program;
  uint64_t pid = 0;
  std::string run;
  std::string host;
  uint64_t unix_ms = 0;

  static Origin in(const Fields& header);
  // As the parts of a log that has been rotated are.
  bool is_same_record_as(const Origin& other) const {
    return pid != 0 && pid == other.pid && run == other.run && unix_ms == other.unix_ms;
  }
  // "app (process 1234)", printable.
  std::string name() const;
};

class RecordReader {
 public:
  // Fails unless the file is a record of this kind, in a version that this release reads.
  RecordReader(const std::filesystem::path& path, std::string_view kind);

  const Origin& origin() const { return origin_; }

  // Visits the lines, the first included, until visit() returns false. Returns whether it did. A
  // last line that is cut off is left out.
  bool read_lines(const std::function<bool(const Fields&)>& visit);

  // For what follows the lines.
  std::streambuf& bytes() { return *file_.rdbuf(); }
  uint64_t size() const;
  Failure damaged(const std::string& where, const std::string& how) const;

 private:
  bool find_whole_line();

  std::filesystem::path path_;
  std::ifstream file_;
  std::string first_line_;
  Origin origin_;
};

// As a string of JSON. Bytes that are not UTF-8 become U+FFFD.
std::string as_json_string(std::string_view text);

}  // namespace dgcx::cli
