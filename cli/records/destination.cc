#include "cli/records/destination.h"

#include <fcntl.h>
#include <unistd.h>

#include "cli/descriptor.h"
#include "record/formats.h"

namespace dgcx::cli {
namespace {

namespace fs = std::filesystem;

std::string without_placeholders(const std::string& text) {
  std::string escaped;
  for (const char byte : text) escaped.append(byte == '%' ? 2 : 1, byte);
  return escaped;
}

}  // namespace

bool is_record(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return false;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string start(std::size(record::format::kMagic) - 1, '\0');
  return read(file.number(), start.data(), start.size()) > 0 && start == record::format::kMagic;
}

void check_writable(const fs::path& path) {
  if (record::format::standard_stream_of(path.native()) >= 0) return;
  const std::string action = "write " + path.string();
  std::error_code error;
  if (!path.has_filename() || fs::is_directory(path, error))
    throw Failure(kUsageStatus, "cannot " + action + ": give the name of a file");
  const fs::path existing = fs::exists(path, error) ? path : fs::absolute(path).parent_path() / "";
  checked(access(existing.c_str(), W_OK), action);
}

void check_destination(const fs::path& path) {
  check_writable(path);
  std::error_code error;
  if (record::format::standard_stream_of(path.native()) < 0 && fs::is_regular_file(path, error) &&
      !fs::is_empty(path, error) && !is_record(path))
    throw Failure(kUsageStatus, "cannot write " + path.string() +
                                    ": it would replace a file that dgcx did not write");
}

std::string file_setting(std::string_view key, const fs::path& path, bool with_placeholders) {
  check_destination(path);
  const std::string folder = path.is_absolute() ? "" : (fs::current_path() / "").string();
  const std::string value = without_placeholders(folder) +
                            (with_placeholders ? path.string() : without_placeholders(path));
  const char quote = value.find('"') == std::string::npos ? '"' : '\'';
  if (value.find(quote) != std::string::npos)
    throw Failure(kUsageStatus,
                  "cannot write " + value + ": its path has both kinds of quotation mark");
  return std::string(key) + '=' + quote + value + quote;
}

}  // namespace dgcx::cli
