#include "cli/status/process.h"

#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "base/text.h"
#include "cli/failure.h"
#include "cli/show/printable.h"

namespace dgcx::cli {
namespace {

// Of a process or a thread. The fields are numbered as in proc(5).
std::optional<ProcessFacts> read_stat(const std::string& folder) {
  std::ifstream file(folder + "stat");
  std::string line;
  std::getline(file, line, '\0');
  const size_t open = line.find('(');
  const size_t close = line.rfind(')');
  if (close == std::string::npos) return {};
  std::istringstream rest(line.substr(close + 1));
  const std::vector<std::string> fields{std::istream_iterator<std::string>(rest), {}};
  const auto field = [&](size_t number) { return std::stoull(fields.at(number - 3)); };
  // A process whose first thread has ended looks like a zombie too.
  if (fields.at(0) == "Z" && field(20) <= 1) return {};
  const auto ticks = static_cast<double>(sysconf(_SC_CLK_TCK));
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return {{line.substr(open + 1, close - open - 1), static_cast<pid_t>(field(4)),
           time.tv_sec + time.tv_nsec / 1e9 - field(22) / ticks, (field(14) + field(15)) / ticks, 0,
           field(24) * getpagesize()}};
}

std::vector<pid_t> numbers_in(const std::string& folder) {
  std::vector<pid_t> numbers;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    if (const auto number = parse_count(entry->path().filename().string()))
      numbers.push_back(static_cast<pid_t>(*number));
  }
  return numbers;
}

}  // namespace

std::string folder_of(pid_t process) { return "/proc/" + std::to_string(process) + "/"; }

std::vector<pid_t> all_processes() { return numbers_in("/proc"); }

std::vector<pid_t> family_of(pid_t process) {
  std::vector<std::pair<pid_t, pid_t>> parents;
  for (const pid_t other : all_processes()) {
    if (const auto facts = read_stat(folder_of(other))) parents.emplace_back(other, facts->parent);
  }
  std::vector<pid_t> family{process};
  for (size_t next = 0; next < family.size(); ++next) {
    for (const auto& [other, parent] : parents) {
      if (parent == family[next]) family.push_back(other);
    }
  }
  return family;
}

pid_t parse_process(const std::string& text) {
  const std::optional<size_t> number = parse_count(trim(text));
  if (!number || *number - 1 >= INT32_MAX)
    throw Failure(kUsageStatus,
                  "'" + printable(text) + "' is no process id. `dgcx status` lists them.");
  return static_cast<pid_t>(*number);
}

std::optional<ProcessFacts> facts_of(pid_t process) {
  std::optional<ProcessFacts> facts = read_stat(folder_of(process));
  const std::string tasks = folder_of(process) + "task/";
  for (const pid_t thread : numbers_in(tasks)) {
    const auto own = read_stat(tasks + std::to_string(thread) + "/");
    if (facts && own && thread != process && own->name.starts_with("dgcx-"))
      facts->dgcx_cpu_seconds += own->cpu_seconds;
  }
  return facts;
}

}  // namespace dgcx::cli
