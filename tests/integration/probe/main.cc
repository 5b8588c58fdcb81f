// The probes, for the Python tests. Prints a line for each thing that this system lacks.
#include <cstdio>

#include "tests/integration/probe/probe.h"

int main() {
  using namespace dgcx::probe;
  for (const char* reason : {why_no_tracking(), why_no_twin(), why_no_huge_pages()}) {
    if (reason != nullptr) std::puts(reason);
  }
}
