// The program and its libraries, so that a reader can turn addresses into names. These take the
// loader's lock, so no lock of dgcx's may be held.
#pragma once

#include "base/range.h"
#include "record/record_buffer.h"

namespace dgcx::record {

// Changes whenever a library is loaded.
uint64_t module_generation();

struct ModuleSegment {
  Range code;         // Empty unless it can be executed.
  size_t tls_number;  // These are 0 unless it is TLS.
  size_t tls_size;
};

// Writes a line for each.
void write_modules(
    RecordBuffer& out, FunctionRef<void(const ModuleSegment&)> note = [](const ModuleSegment&) {});

}  // namespace dgcx::record
