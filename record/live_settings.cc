// The recorder's part in `dgcx set`.

#include "base/errno_guard.h"
#include "gcx/collector.h"
#include "record/recorder.h"
#include "thread/world.h"

namespace dgcx::record {

// Otherwise a later slow path does. This thread may hold a lock that a finalizer is waiting for.
[[gnu::noinline]] void Recorder::answer_request() {
  if (thread::has_suspended_all() || !gcx::is_turn_free()) return;
  const ErrnoGuard errno_guard;
  gcx::in_a_turn([this] {
    if (gcx::has_turn())
      board_.answer([this](std::string_view settings) { return change_settings(settings); });
  });
}

const char* Recorder::change_settings(std::string_view settings) {
  bool is_valid = true;
  const Options changes =
      parse_options(settings, [&](const char* /*problem*/) { is_valid = false; });
  if (!is_valid) return "the program's dgcx is of another release, and does not know that setting";
  if (const char* refusal = change_files(changes)) return refusal;
  if (profile_stream_.is_wanted) end_program_at_exit();
  gcx::change_settings(changes);
  const gcx::Status status = gcx::status();
  const Locked locked(lock_);
  board_.note_status(status);
  return nullptr;
}

// Nothing changes unless every new file can be had.
const char* Recorder::change_files(const Options& changes) {
  const Locked locked(lock_);
  open_files();
  const auto claim = [&](Stream& stream, const char* kind, std::string_view name,
                         RecordFile::Readers readers) {
    stream.next_pattern.set(name);
    const char* why =
        name.empty() ? nullptr : stream.next_file.try_to_claim(kind, stream.next_pattern, readers);
    if (why != nullptr)
      snprintf(refusal_.data(), refusal_.size(), "cannot write the %s: %s", kind, why);
    return why == nullptr;
  };
  if (!claim(log_stream_, format::kLog, changes.log, RecordFile::Readers::kAny) ||
      !claim(profile_stream_, format::kProfile, changes.profile, RecordFile::Readers::kOwner)) {
    log_stream_.next_file.close();
    return refusal_.data();
  }
  const auto change = [&](Stream& stream, auto& record) {
    record.forget();
    stream.pattern = stream.next_pattern;
    stream.is_wanted = stream.pattern.is_set();
    stream.written_modules = 0;
    if (stream.is_wanted) record.open(stream.next_file, host_);
  };
  if (changes.has("log")) change(log_stream_, log_);
  if (changes.has("profile")) change(profile_stream_, profile_);
  if (changes.has("sample")) g_allocations.set_sample_interval(changes.sample);
  watch();
  return nullptr;
}

}  // namespace dgcx::record
