#pragma once

#include <map>

#include "cli/records/reader.h"

namespace dgcx::cli {

// The records of this kind that the processes of a run have left in the folder of `path`. A process
// that finds a name taken adds its id to it, and `%p` can put that anywhere.
std::map<std::filesystem::path, Origin> records_of_run(const std::filesystem::path& path,
                                                       const char* kind, const std::string& run);

}  // namespace dgcx::cli
