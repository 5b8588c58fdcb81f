// The program and its libraries, so that a reader can turn addresses into names. These take the
// loader's lock, so no lock of dgcx's may be held.
#pragma once

#include "base/function_ref.h"
#include "record/record_buffer.h"

namespace dgcx::record {

// Changes whenever a library is loaded.
uint64_t module_generation();

// Writes a line for each. `note_tls` gets the TLS module number and size of those that have any.
void write_modules(RecordBuffer& out, FunctionRef<void(size_t number, size_t size)> note_tls);

}  // namespace dgcx::record
