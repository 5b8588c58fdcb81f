#include <CLI/CLI.hpp>
#include <iostream>

#include "base/options.h"
#include "cli/failure.h"
#include "cli/flags.h"
#include "cli/run.h"
#include "config.h"

namespace dgcx::cli {
namespace {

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

// Moves the program and its arguments out of `dgcx run`'s own, so that the parser cannot alter
// them.
std::vector<std::string> take_command(int& argc, char** argv) {
  if (argc < 2 || std::string_view(argv[1]) != "run") return {};
  char** end = argv + argc;
  char** first = std::find_if(
      argv + 2, end, [](std::string_view word) { return word == "--" || !word.starts_with('-'); });
  argc = static_cast<int>(first - argv);
  if (first != end && std::string_view(*first) == "--") ++first;
  return {first, end};
}

int dispatch(int argc, char** argv) {
  CLI::App app("A fast garbage collector for D programs.", "dgcx");
  app.set_version_flag("--version", PACKAGE_STRING);
  app.require_subcommand(1);
  RunRequest request{take_command(argc, argv)};
  std::string compiler;
  std::string abi;
  add_run(app, request);
  add_flags(app, compiler, abi);
  app.footer(settings_help());
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageStatus;
  }
  return 0;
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
