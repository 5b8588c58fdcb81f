#pragma once

// Nothing in a program refers to dgcx, so `-u` on an anchor is what pulls the collector out of its
// archive. The section tells `dgcx run` that a program has dgcx inside, even after stripping.
#define DGCX_ANCHOR_SECTION ".dgcx_anchor"
#define DGCX_DEFINE_ANCHOR(name)                                                                \
  extern "C" __attribute__((visibility("default"), section(DGCX_ANCHOR_SECTION), used, retain)) \
  const char name = 1
