#include <CLI/CLI.hpp>
#include <iostream>

#include "base/options.h"
#include "base/text.h"
#include "cli/diff/diff.h"
#include "cli/failure.h"
#include "cli/flags.h"
#include "cli/run.h"
#include "config.h"

namespace dgcx::cli {
namespace {

constexpr char kRunsOption[] = "--runs";

std::string settings_help() {
  std::string text =
      std::string("Settings, given as ") + kOptionsVariable + "=key=value,key=value:\n";
  for (const OptionSpec& spec : option_table()) {
    text += std::string("  ") + spec.key + " (" + spec.values + "; default " + spec.default_value +
            ")\n      " + spec.help + "\n";
  }
  return text;
}

void add_run(CLI::App& app, RunRequest& request) {
  CLI::App* command = app.add_subcommand("run", "Run a program on dgcx, without rebuilding it");
  command->add_flag("--no-children", request.no_children,
                    "Leave the program's child processes on their own collector");
  command->footer(
      "The program and its arguments come last:\n  dgcx run -- dustmite src test.sh\n\n" +
      settings_help());
  command->callback([&] {
    if (request.command.empty()) throw CLI::RequiredError("A program to run");
    run(request);
  });
}

size_t parse_runs(const std::string& text) {
  const std::optional<size_t> runs = parse_count(text);
  if (!runs || *runs == 0)
    throw CLI::ValidationError(kRunsOption, "give a whole number from 1 up, not '" + text + "'");
  return *runs;
}

void add_diff(CLI::App& app, DiffRequest& request, int& status) {
  CLI::App* command =
      app.add_subcommand("diff", "Run a program on stock and on dgcx, and compare the results");
  command
      ->add_option_function<std::string>(
          kRunsOption, [&](const std::string& text) { request.runs = parse_runs(text); },
          "How many times to run on each collector, in turn (default 1)")
      ->type_name("N");
  command->add_flag("--json", request.json, "Print the report as JSON");
  command->add_flag("--ignore-stderr", request.ignore_stderr, "Do not compare standard error");
  command->footer(R"(The program and its arguments come last:
  dgcx diff --runs 5 -- ./app --check < input.txt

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
    if (request.command.empty()) throw CLI::RequiredError("A program to run");
    status = diff(request);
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
Command take_command(int& argc, char** argv) {
  const std::string_view subcommand = argc < 2 ? "" : argv[1];
  if (subcommand != "run" && subcommand != "diff") return {};
  char** end = argv + argc;
  char** first = argv + 2;
  while (first != end && std::string_view(*first) != "--" &&
         (**first == '-' || std::string_view(first[-1]) == kRunsOption))
    ++first;
  argc = static_cast<int>(first - argv);
  if (first != end && std::string_view(*first) == "--") ++first;
  return {first, end};
}

int dispatch(int argc, char** argv) {
  CLI::App app("A fast garbage collector for D programs.", "dgcx");
  app.set_version_flag("--version", PACKAGE_STRING);
  app.require_subcommand(1);
  const Command command = take_command(argc, argv);
  RunRequest run_request{command};
  DiffRequest diff_request{command};
  int status = 0;
  std::string compiler;
  std::string abi;
  add_run(app, run_request);
  add_diff(app, diff_request, status);
  add_flags(app, compiler, abi);
  app.footer(settings_help());
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageStatus;
  }
  return status;
}

}  // namespace
}  // namespace dgcx::cli

int main(int argc, char** argv) {
  try {
    return dgcx::cli::dispatch(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "dgcx: " << error.what() << '\n';
    const auto* failure = dynamic_cast<const dgcx::cli::Failure*>(&error);
    return failure != nullptr ? failure->status() : dgcx::cli::kUsageStatus;
  }
}
