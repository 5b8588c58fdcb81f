#include "druntime/d/refusal.h"

#include <unistd.h>

#include <cerrno>

#include "base/message.h"
#include "base/options.h"
#include "druntime/d/identity.h"

namespace dgcx::druntime {
namespace {

bool g_required = false;

}  // namespace

void require_adoption(bool required) { g_required = required; }
bool is_adoption_required() { return g_required; }

void refuse(const char* reason, const char* detail) {
  if (!g_required)
    return message("%s keeps its own collector: %s%s", program_invocation_short_name, reason,
                   detail);
  message("cannot run %s: %s%s. Rebuild it with %s, or run it without dgcx.",
          program_invocation_short_name, reason, detail, kSupportedRuntimes);
  _exit(kRefusalStatus);
}

}  // namespace dgcx::druntime
