#include "cli/records/siblings.h"

#include "cli/records/destination.h"

namespace dgcx::cli {
namespace {

std::string without_numbers(std::string name) {
  std::erase_if(name, [](char byte) { return byte == '.' || (byte >= '0' && byte <= '9'); });
  return name;
}

}  // namespace

std::map<std::filesystem::path, Origin> records_of_run(const std::filesystem::path& path,
                                                       const char* kind, const std::string& run) {
  namespace fs = std::filesystem;
  std::map<fs::path, Origin> records;
  const std::string name = without_numbers(path.filename());
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(fs::absolute(path).parent_path(), error)) {
    const fs::path other = fs::path(path).replace_filename(entry.path().filename());
    if (run.empty() || without_numbers(other.filename()) != name || !is_record(other)) continue;
    try {
      const RecordReader reader(other, kind);
      if (reader.origin().run == run) records.emplace(other, reader.origin());
    } catch (const Failure&) {
      continue;  // Something else with a similar name.
    }
  }
  return records;
}

}  // namespace dgcx::cli
