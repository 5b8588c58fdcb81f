#include "cli/status/status.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <thread>

#include "base/math.h"
#include "base/options.h"
#include "cli/failure.h"
#include "cli/records/destination.h"
#include "cli/status/reading.h"

namespace dgcx::cli {
namespace {

using namespace std::chrono_literals;

std::vector<Reading> take_readings(std::optional<pid_t> process,
                                   const std::vector<Reading>& before) {
  std::vector<PageCopy> pages;
  if (!process) {
    pages = read_all_pages();
  } else if (const std::optional<PageCopy> page = try_to_read_page(*process)) {
    pages = {*page};
  }
  std::vector<Reading> readings;
  for (const PageCopy& page : pages) {
    const std::optional<ProcessFacts> facts = facts_of(page.process);
    if (!facts) continue;
    Reading& reading = readings.emplace_back(Reading{page, *facts});
    const auto last = std::ranges::find(
        before, page.process, [](const Reading& earlier) { return earlier.page.process; });
    const bool is_new = last == before.end();
    reading.allocation_rate =
        less(reading.allocated_bytes(), is_new ? 0 : last->allocated_bytes()) /
        std::max(facts->age_seconds - (is_new ? 0 : last->process.age_seconds), 0.01);
  }
  return readings;
}

std::string show(const StatusRequest& request, const std::vector<Reading>& readings) {
  if (request.prometheus) return for_prometheus(readings);
  if (!request.json)
    return request.process ? describe_one(readings.front()) : describe_all(readings);
  if (request.process) return as_json(readings.front()) + "\n";
  std::string items;
  for (const Reading& reading : readings) items += (items.empty() ? "" : ",") + as_json(reading);
  return "[" + items + "]\n";
}

// A file's name means the same to the program, whatever its folder.
std::string for_program(const std::string& text) {
  const Options asked = parse_options(text, [](std::string_view problem) {
    problem.remove_prefix(problem.find(": ") + 2);
    throw Failure(kUsageStatus, std::string(problem.substr(0, problem.find("; the keys are"))));
  });
  std::string keys;
  for (const std::string_view key : kLiveKeys) (keys += keys.empty() ? "" : ", ") += key;
  for (const OptionSpec& spec : option_table()) {
    if (asked.has(spec.key) && std::ranges::count(kLiveKeys, spec.key) == 0)
      throw Failure(kUsageStatus,
                    spec.key + (" cannot change while a program runs. These can: " + keys));
  }
  if (asked.given_keys == 0) throw Failure(kUsageStatus, "give KEY=VALUE, for one of " + keys);
  std::string settings = text;
  for (const auto& [key, name] :
       {std::pair("log", asked.log), std::pair("profile", asked.profile)}) {
    if (!name.empty() && !name.starts_with('/') && !name.starts_with("~/"))
      settings += "," + file_setting(key, name, true);
  }
  return settings;
}

}  // namespace

void status(const StatusRequest& request) {
  const std::optional<pid_t> process =
      request.process ? std::optional(parse_process(*request.process)) : std::nullopt;
  if (process) read_page(*process);
  std::vector<Reading> readings = take_readings(process, {});
  // A rate takes two readings.
  if (!request.prometheus && (process || request.json) && !readings.empty()) {
    std::this_thread::sleep_for(400ms);
    if (auto later = take_readings(process, readings); !later.empty()) readings = std::move(later);
  }
  const bool redraws = request.watch && !request.json && isatty(STDOUT_FILENO) != 0;
  while (!process || !readings.empty()) {
    std::cout << (redraws ? "\33[H\33[J" : "") << show(request, readings) << std::flush;
    if (!request.watch || !std::cout) return;
    std::this_thread::sleep_for(1s);
    readings = take_readings(process, readings);
  }
  std::cerr << "Process " << *process << " has ended.\n";
}

void set(const std::string& process, const std::vector<std::string>& words) {
  const pid_t number = parse_process(process);
  std::string text;
  for (const std::string& word : words) {
    // The shell has taken away any quotation marks, and a name may hold spaces.
    const bool goes_on = word.starts_with('=') || text.ends_with('=') ||
                         word.find_first_of("=:") == std::string::npos;
    text += (text.empty() ? "" : goes_on ? " " : ",") + word;
  }
  std::cout << (send_settings(number, for_program(text))
                    ? "Done.\n"
                    : "The program will take this up when it next allocates.\n");
}

}  // namespace dgcx::cli
