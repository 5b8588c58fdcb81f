// Snapshots of the heap. One stops the world just long enough to copy the process, or else while it
// is written. It neither collects nor runs a finalizer. These return 0 or an error number.
#pragma once

#include "record/record_file.h"

namespace dgcx::record {

// The calling thread must be one that may collect. Closes the file.
int write_snapshot(RecordFile& file);
int write_snapshot_to(int descriptor);

// Replaces the file, and makes it private to its owner.
int save_snapshot(const char* path);

}  // namespace dgcx::record
