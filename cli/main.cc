// dgcx-tools: the command line of every command.

#include <CLI/CLI.hpp>
#include <iostream>
#include <utility>

#include "base/options.h"
#include "base/text.h"
#include "cli/diff/diff.h"
#include "cli/doctor/doctor.h"
#include "cli/flags.h"
#include "cli/heap/heap.h"
#include "cli/log/report.h"
#include "cli/profile/profile.h"
#include "cli/run.h"
#include "cli/status/status.h"
#include "config.h"

namespace dgcx::cli {
namespace {

// What the command line asks for, and what came of it.
struct Invocation {
  Command command;
  RunRequest run;
  DiffRequest diff;
  ReportRequest report;
  ProfileRequest profile;
  HeapRequest heap;
  StatusRequest status_request;
  std::string process;
  std::vector<std::string> settings;
  std::string compiler;
  std::string abi;
  std::optional<std::string> patient;
  int status = 0;

  const Command& required_command() const {
    if (command.empty()) throw CLI::RequiredError("A program to run");
    return command;
  }
};

std::string settings_help() {
  std::string text =
      std::string("Settings, given as ") + kOptionsVariable + "=key=value,key=value:\n";
  for (const OptionSpec& spec : option_table()) {
    text += std::string("  ") + spec.key + " (" + spec.values + "; default " + spec.default_value +
            ")\n      " + spec.help + "\n";
  }
  return text;
}

template <typename Target>
void add_count(CLI::App& command, const std::string& name, Target& target,
               const std::string& help) {
  const auto assign = [&target, name](const std::string& text) {
    const std::optional<size_t> count = parse_count(text);
    if (!count || *count == 0)
      throw CLI::ValidationError(name, "give a whole number from 1 up, not '" + text + "'");
    target = *count;
  };
  command.add_option_function<std::string>(name, assign, help)->type_name("N");
}

CLI::Option* add_size(CLI::App& command, const std::string& name, size_t& target,
                      const std::string& help) {
  const auto assign = [&target, name](const std::string& text) {
    const std::optional<size_t> size = parse_size(text);
    if (!size) throw CLI::ValidationError(name, "give a size such as 64K, not '" + text + "'");
    target = *size;
  };
  return command.add_option_function<std::string>(name, assign, help)->type_name("SIZE");
}

CLI::Option* add_text(CLI::App& command, const std::string& name,
                      std::optional<std::string>& target, const std::string& help) {
  return command.add_option_function<std::string>(
      name, [&](const std::string& text) { target = text; }, help);
}

void add_run(CLI::App& app, Invocation& asked) {
  RunRequest& request = asked.run;
  CLI::App* command = app.add_subcommand("run", "Run a program on dgcx, without rebuilding it");
  command
      ->add_option("--log", request.log,
                   "Write a line for each collection. %p gives the process id")
      ->type_name("FILE");
  command->add_flag("--snapshots", request.snapshots,
                    "Let dgcx heap take snapshots of the program");
  command->add_flag("--no-children", request.no_children,
                    "Leave the program's child processes on their own collector");
  command->footer(R"(The program and its arguments come last:
  dgcx run -- dustmite src test.sh
  dgcx run --log gc.log --snapshots -- ./server

)" + settings_help());
  command->callback([&] {
    request.command = asked.required_command();
    run(request);
  });
}

void add_report(CLI::App& app, Invocation& asked) {
  ReportRequest& request = asked.report;
  CLI::App* command = app.add_subcommand("report", "Summarize logs of collections");
  command->add_option("logs", request.logs, "From dgcx run --log")->type_name("FILE");
  command->add_flag("--json", request.json, "Print the same figures as JSON");
  add_text(*command, "--html", request.html, "Write a page with charts, by default beside the log")
      ->type_name("[FILE]")
      ->expected(0, 1);
  add_text(*command, "--trace", request.trace, "Write Trace Event JSON for Perfetto, likewise")
      ->type_name("[FILE]")
      ->expected(0, 1);
  command->footer(
      "Examples:\n  dgcx report gc.log\n  dgcx report gc.log --html gc.html --trace gc.trace.json");
  command->callback([&] {
    // In "--html gc.log", that is the log.
    for (std::optional<std::string>* output : {&request.trace, &request.html}) {
      if (request.logs.empty() && !output->value_or("").empty())
        request.logs = {std::exchange(*output, "").value_or("")};
    }
    if (request.logs.empty()) throw CLI::RequiredError("A log");
    report(request);
  });
}

void add_profile(CLI::App& app, Invocation& asked) {
  ProfileRequest& request = asked.profile;
  CLI::App* command =
      app.add_subcommand("profile", "Show where a program allocates, and what of that stays live");
  command
      ->add_option("-o,--pprof", request.pprof,
                   "Where to write the file for pprof (default PROGRAM.pb.gz)")
      ->type_name("FILE");
  CLI::Option* record = command
                            ->add_option("--record", request.record,
                                         "Where to keep the samples (default PROGRAM.profile)")
                            ->type_name("FILE");
  CLI::Option* sample =
      add_size(*command, "--sample", request.interval,
               "The mean distance between samples (default: adapted to the program)");
  command->add_option("--read", request.read, "Report on samples that were kept, and run nothing")
      ->type_name("FILE")
      ->excludes(record, sample);
  add_count(*command, "--top", request.top, "How many sites to list (default 10)");
  command->footer(
      R"(The program and its arguments come last. Build it with -g to see lines. Ctrl-C ends the
program, and still gives a report. The exit status is the program's.
  dgcx profile -- ./app input.txt
  dgcx profile --read app.profile --top 30)");
  command->callback([&] {
    if (!request.read.empty() && !asked.command.empty())
      throw CLI::ValidationError("--read", "it runs no program");
    if (request.read.empty()) request.command = asked.required_command();
    asked.status = profile(request);
  });
}

void add_heap(CLI::App& app, Invocation& asked) {
  HeapRequest& request = asked.heap;
  CLI::App* command =
      app.add_subcommand("heap", "Show what is live in a program's heap, and what holds it");
  command->add_option("source", request.source, "A running program's process id, or a snapshot")
      ->type_name("PID|FILE");
  CLI::Option* why = add_text(*command, "--why", request.why,
                              "Split the bytes of this type by the paths that hold them")
                         ->type_name("TYPE");
  add_text(*command, "--since", request.since, "Rank the paths by their growth since this snapshot")
      ->type_name("FILE")
      ->excludes(why);
  add_size(*command, "--at", request.live_bytes,
           "Take a program's snapshot as soon as this much is live, if that is before its exit");
  command
      ->add_option("-o,--output", request.output,
                   "Where to keep a new snapshot (default: named after the program)")
      ->type_name("FILE");
  command
      ->add_option("--heapsnapshot", request.devtools,
                   "Export for Chrome's DevTools, which show retained sizes")
      ->type_name("FILE");
  add_count(*command, "--top", request.top,
            "How many types (default 20) or paths (default 3) to list");
  command->footer(R"(Examples:
  dgcx heap -- ./app input.txt       Runs it, and takes a snapshot at its exit
  dgcx heap 1234                     Of a program under dgcx run --snapshots
  dgcx heap --at 2G -- ./job         Near its peak
  dgcx heap app.heap --why Session
  dgcx heap 1234 --since app.heap
  dgcx heap app.heap --heapsnapshot app.heapsnapshot)");
  command->callback([&] {
    request.command = asked.command;
    if (request.source.empty() == request.command.empty())
      throw CLI::ValidationError(
          "Give one of a process id, a snapshot, or -- and a program to run");
    if (request.live_bytes != 0 && request.command.empty())
      throw CLI::ValidationError("--at", "it is for a program that dgcx heap runs");
    asked.status = heap(request);
  });
}

void add_status(CLI::App& app, Invocation& asked) {
  StatusRequest& request = asked.status_request;
  CLI::App* command =
      app.add_subcommand("status", "Show a running program's heap and pauses, without stopping it");
  add_text(*command, "process", request.process, "Without one, lists all of yours")
      ->type_name("PID");
  CLI::Option* watch = command->add_flag("--watch", request.watch, "Show it again every second");
  CLI::Option* json = command->add_flag("--json", request.json, "Print it as one line of JSON");
  command->add_flag("--prometheus", request.prometheus, "Print it in the text exposition format")
      ->excludes(json, watch);
  command->footer("Examples:\n  dgcx status\n  dgcx status 1234 --watch");
  command->callback([&] { status(request); });
}

void add_set(CLI::App& app, Invocation& asked) {
  CLI::App* command = app.add_subcommand("set", "Change the settings of a running program");
  command->add_option("process", asked.process, "As dgcx status lists it")
      ->type_name("PID")
      ->required();
  command
      ->add_option("settings", asked.settings,
                   "Any of limit, min_growth, max_pause, mode, log, profile and sample")
      ->type_name("KEY=VALUE")
      ->required();
  command->footer(
      "Examples:\n  dgcx set 1234 limit=1G max_pause=5ms\n  dgcx set 1234 log=gc.log\n  dgcx set "
      "1234 log=none");
  command->callback([&] { set(asked.process, asked.settings); });
}

void add_doctor(CLI::App& app, Invocation& asked) {
  CLI::App* command =
      app.add_subcommand("doctor", "Check this system, and how a program can run on dgcx");
  add_text(*command, "program", asked.patient, "It is not run")->type_name("PROGRAM");
  command->footer(
      "The exit status is 1 if something must be put right first.\n  dgcx doctor\n  dgcx doctor "
      "./app");
  command->callback([&] { asked.status = doctor(asked.patient); });
}

void add_diff(CLI::App& app, Invocation& asked) {
  DiffRequest& request = asked.diff;
  CLI::App* command =
      app.add_subcommand("diff", "Run a program on stock and on dgcx, and compare the results");
  add_count(*command, "--runs", request.runs,
            "How many times to run on each collector, in turn (default 1)");
  command
      ->add_option("--load", request.load,
                   "The program is a server: run this in a shell once it listens, compare the "
                   "output of that, and end the server with SIGTERM")
      ->type_name("COMMAND");
  command->add_flag("--json", request.json, "Print the report as JSON");
  command->add_flag("--ignore-stderr", request.ignore_stderr, "Do not compare standard error");
  command->footer(R"(The program and its arguments come last:
  dgcx diff --runs 5 -- ./app --check < input.txt
  dgcx diff --load './client --requests 10000' -- ./server

Warning: the program runs more than once, up to 2N + 2 times. Whatever it writes,
sends or deletes, it does each time. Every run gets the same standard input.

Exit status:
  0    same output and exit status on both collectors
  1    different
  2    inconclusive: the runs on stock differ from each other
  125  a mistake in the command, or dgcx itself failed
  126  the program cannot be run on both collectors
  127  the program was not found)");
  command->callback([&] {
    request.command = asked.required_command();
    asked.status = diff(request);
  });
}

void add_flags(CLI::App& app, std::string& compiler, std::string& abi) {
  CLI::App* command =
      app.add_subcommand("flags", "Print the arguments that link dgcx into a program");
  command->add_option("compiler", compiler, "ldc2, gdc, dmd or cc")->required();
  command->add_option("--abi", abi, "Define this ABI's gc_* names, in place of the runtime's")
      ->transform(CLI::IsMember({"phobos", "tango"}, CLI::ignore_case));
  command->footer("Example:\n  ldc2 app.d $(dgcx flags ldc2)");
  command->callback([&] {
    const Abi named = abi == "phobos" ? Abi::kPhobos : Abi::kTango;
    std::cout << link_flags(compiler, abi.empty() ? Abi::kRegistry : named) << '\n';
  });
}

// Moves the program and its arguments out of dgcx's own, so that the parser cannot alter them.
Command take_command(CLI::App& app, int& argc, char** argv) {
  const std::string name = argc < 2 ? "" : argv[1];
  if (name != "run" && name != "diff" && name != "profile" && name != "heap") return {};
  const auto is_own = [&](char** argument) {
    const CLI::Option* before = app.get_subcommand(name)->get_option_no_throw(argument[-1]);
    // After `heap`, a word by itself is a snapshot or a process.
    return **argument == '-' || name == "heap" ||
           (before != nullptr && before->get_items_expected_min() != 0);
  };
  char** end = argv + argc;
  char** first = argv + 2;
  while (first != end && std::string_view(*first) != "--" && is_own(first)) ++first;
  argc = static_cast<int>(first - argv);
  if (first != end && std::string_view(*first) == "--") ++first;
  return {first, end};
}

int dispatch(int argc, char** argv) {
  CLI::App app("A fast garbage collector for D programs.", "dgcx");
  app.set_version_flag("--version", PACKAGE_STRING);
  app.require_subcommand(1);
  Invocation asked;
  for (const auto add :
       {add_run, add_status, add_set, add_report, add_profile, add_heap, add_doctor, add_diff})
    add(app, asked);
  add_flags(app, asked.compiler, asked.abi);
  app.footer(R"(Examples:
  dgcx run -- ./app                Runs a program on dgcx
  dgcx status                      How are my programs doing?
  dgcx run --log gc.log -- ./app   Why is it pausing? Then: dgcx report gc.log
  dgcx profile -- ./app            What allocates?
  dgcx heap --why Node -- ./app    What keeps this memory?
Each command has a --help of its own.

)" + settings_help());
  asked.command = take_command(app, argc, argv);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageStatus;
  }
  if (!std::cout.flush()) throw Failure(kUsageStatus, "cannot write to standard output");
  return asked.status;
}

}  // namespace
}  // namespace dgcx::cli

int main(int argc, char** argv) {
  return dgcx::cli::report_failures([&] { return dgcx::cli::dispatch(argc, argv); });
}
