#include "cli/run.h"

namespace dgcx::cli {

void run(const RunRequest& request) {
  Variables variables;
  if (!checked_settings().use_stock) {
    variables = preload_variables(inspect_or_refuse(request.command));
    if (request.no_children) variables[kOptionsVariable] = settings_with("children=0");
  }
  throw execution_failure(request.command, execute(request.command, variables));
}

}  // namespace dgcx::cli
