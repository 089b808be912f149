#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <list>

#include "cli/commands.hpp"
#include "cli/config.hpp"
#include "cli/terminal.hpp"

namespace rowflock::cli {
namespace {

std::string version_text() {
  return fmt::format("rowflock {}\n{}\nInstruction set: {} (available: {})", version(),
                     fmt::join(library_versions(), "\n"), instruction_set(),
                     fmt::join(instruction_sets(), " "));
}

}  // namespace

void dispatch(const std::vector<std::unique_ptr<Command>>& commands,
              std::vector<std::string> words) {
  const auto dashes = std::ranges::find(words, "--");
  std::vector<std::string> for_petsc(dashes == words.end() ? dashes : dashes + 1, words.end());
  words.erase(dashes, words.end());

  CLI::App app("rowflock: k-means, spectral clustering and partitioning on one core or many nodes",
               "rowflock");
  app.set_version_flag("--version", version_text, "Print versions and the instruction set");
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(34);
  std::list<Options> declared;
  for (const auto& command : commands) {
    const Command::About about = command->about();
    CLI::App* parser = app.add_subcommand(about.name, about.summary);
    parser->footer("Examples:\n" + about.examples);
    Options& options = declared.emplace_back(*parser);
    command->declare(options);
    parser->callback([&, about] {
      if (!for_petsc.empty() && !about.takes_petsc_arguments) {
        throw InputError(
            fmt::format("{} does not use PETSc, so nothing can follow --", about.name));
      }
      command->run({about.name, options, for_petsc});
    });
  }
  app.footer(
      "Examples:\n"
      "  rowflock generate moons -n 10000 -o moons.npy\n"
      "  mpirun -np 4 rowflock spectral moons.npy -k 2\n"
      "  rowflock kmeans --help");

  if (!words.empty() && words[0] != "--help" && words[0] != "-h" && words[0] != "--version") {
    std::vector<std::string> names;
    names.reserve(commands.size());
    for (const auto& command : commands) names.push_back(command->about().name);
    if (std::ranges::count(names, words[0]) == 0)
      throw InputError(fmt::format("the command comes first, one of {}; not '{}'",
                                   fmt::join(names, ", "), words[0]));
  }
  try {
    insert_config(app, words);
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    return answer(text.str());
  } catch (const CLI::ParseError& error) {
    // A misspelt option is the cause of whatever else is missing.
    const std::vector<std::string> unknown = app.remaining(true);
    const std::string cause =
        unknown.empty() ? error.what() : fmt::format("unknown option or argument '{}'", unknown[0]);
    throw InputError(fmt::format("{}; see --help", cause));
  }
  if (app.get_subcommands().empty()) throw InputError("no command given; see rowflock --help");
}

}  // namespace rowflock::cli
