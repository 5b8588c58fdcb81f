#include "cli/profile/profile.h"

#include <iostream>

#include "cli/profile/pprof.h"
#include "cli/profile/sites.h"
#include "cli/records/output_file.h"
#include "cli/records/recorded_run.h"
#include "cli/show/printable.h"
#include "record/formats.h"

namespace dgcx::cli {

int profile(const ProfileRequest& request) {
  namespace fs = std::filesystem;
  const bool runs = request.read.empty();
  RecordedRun run{0, runs ? request.record : request.read, ""};
  if (run.record.empty()) run.record = fs::path(request.command.front()).filename() += ".profile";
  const fs::path pprof = request.pprof.empty() ? fs::path(run.record).replace_extension(".pb.gz")
                                               : fs::path(request.pprof);
  // A long run must not be lost to a mistake in this name.
  if (fs::weakly_canonical(fs::absolute(pprof)) == fs::weakly_canonical(fs::absolute(run.record)))
    throw Failure(kUsageStatus, "the samples and the pprof file need different names");
  check_report_path(pprof);

  if (runs) {
    const std::string interval =
        request.interval == 0 ? "" : ",sample=" + std::to_string(request.interval);
    run = run_recorded(request.command, {record::format::kProfile, "profile", "dgcx profile --read",
                                         run.record, interval});
  }
  const Allocations allocations = read_allocations(run.record);
  std::cout << describe_sites(allocations, request.top) << std::flush;
  OutputFile out(pprof, OutputFile::Readers::kOwner);
  (out << as_pprof(allocations)).commit();
  std::cerr << "\nWrote " << (runs ? printable(run.record.string()) + ", and " : "")
            << printable(pprof.string()) << " for pprof\n"
            << run.note;
  return run.status;
}

}  // namespace dgcx::cli
