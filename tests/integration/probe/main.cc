// The probes, for the Python tests. Prints a line for each thing that this system lacks.
#include <cstdio>

#include "tests/integration/probe/probe.h"

int main() {
  for (const char* reason : {dgcx::probe::why_no_tracking(), dgcx::probe::why_no_huge_pages()}) {
    if (reason != nullptr) std::puts(reason);
  }
}
