#include "cli/records/output_file.h"

#include <sys/stat.h>

#include "cli/records/destination.h"
#include "record/formats.h"

namespace dgcx::cli {

namespace fs = std::filesystem;

OutputFile::OutputFile(const fs::path& path, Readers readers) : path_(path) {
  const std::string action = "write " + path.string();
  std::error_code error;
  if (const int stream = record::format::standard_stream_of(path.native()); stream >= 0) {
    file_ = Descriptor(checked(dup(stream), action));
    return;
  }
  if (fs::exists(path, error) && !fs::is_regular_file(path, error)) {
    file_ = Descriptor(checked(open(path.c_str(), O_WRONLY | O_CLOEXEC), action));
    return;
  }
  if (fs::exists(path, error)) path_ = fs::canonical(path);  // A link stays one.
  std::string name = path_.string() + ".XXXXXX";
  file_ = Descriptor(checked(mkostemp(name.data(), O_CLOEXEC), action));
  temporary_ = name;
  if (readers == Readers::kOwner) return;
  const mode_t mask = umask(0);
  umask(mask);
  fchmod(file_.number(), 0666 & ~mask);
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::flush() {
  for (std::string_view rest = buffer_; !rest.empty();)
    rest.remove_prefix(
        checked(write(file_.number(), rest.data(), rest.size()), "write " + path_.string()));
  buffer_.clear();
}

void OutputFile::commit() {
  flush();
  if (!temporary_.empty())
    checked(rename(temporary_.c_str(), path_.c_str()), "write " + path_.string());
  temporary_.clear();
}

void check_report_path(const fs::path& path) {
  check_writable(path);
  if (is_record(path))
    throw Failure(kUsageStatus,
                  "cannot write " + path.string() + ": it would replace a record of dgcx's");
}

}  // namespace dgcx::cli
