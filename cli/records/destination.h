// Where the library is told to write a record.
#pragma once

#include <filesystem>
#include <string>

namespace dgcx::cli {

bool is_record(const std::filesystem::path& path);

// These fail if the file cannot be written, and the second if it holds anything but a record.
void check_writable(const std::filesystem::path& path);
void check_destination(const std::filesystem::path& path);

// "KEY=VALUE" for DGCX_OPTS, with the same meaning in any folder. Placeholders such as %p are kept
// only `with_placeholders`. Checks the destination.
std::string file_setting(std::string_view key, const std::filesystem::path& path,
                         bool with_placeholders);

}  // namespace dgcx::cli
