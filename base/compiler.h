#pragma once

// Everything is built with hidden visibility. This marks the few names that leave the library.
#define DGCX_EXPORT extern "C" __attribute__((visibility("default")))

// Thread-local data that is read with one load and never allocated lazily, so that a signal
// handler may use it.
#define DGCX_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) constinit thread_local
