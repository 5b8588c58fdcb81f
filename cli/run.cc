#include "cli/run.h"

#include "base/message.h"
#include "cli/records/destination.h"

namespace dgcx::cli {

void run(const RunRequest& request) {
  Variables variables;
  if (const Options given = checked_settings(); given.use_stock) {
    name_ineffective_settings(given);
    if (!request.log.empty() || request.snapshots)
      message("--log and --snapshots have no effect under gc=stock");
  } else {
    variables = preload_variables(inspect_or_refuse(request.command));
    std::string settings;
    if (request.no_children) settings += ",children=0";
    if (request.snapshots) settings += ",snapshots=1";
    if (!request.log.empty()) settings += "," + file_setting("log", request.log, true);
    if (!settings.empty()) variables[kOptionsVariable] = settings_with(settings.substr(1));
  }
  throw execution_failure(request.command, execute(request.command, variables));
}

}  // namespace dgcx::cli
