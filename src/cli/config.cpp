#include "cli/config.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <optional>

#include "storage/file.hpp"

namespace rowflock::cli {
namespace {

std::vector<CLI::ConfigItem> read_settings(const std::string& path) {
  constexpr Index limit = 1 << 20;
  const Comm comm(MPI_COMM_WORLD);
  std::string text;
  comm.agree([&] {
    if (comm.is_root()) text = File::open(path).read_text(0, limit);
  });
  comm.broadcast(text);
  if (std::ssize(text) == limit || text.find('\0') != std::string::npos)
    refuse("{} is no file of options: those are UTF-8 text of less than 1 MiB", path);
  std::istringstream lines(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  try {
    return CLI::ConfigTOML().from_config(lines);
  } catch (const std::exception& error) {
    refuse("{}: {}", path, error.what());
  }
}

std::optional<std::string> config_path(const std::vector<std::string>& words) {
  constexpr std::string_view joined = "--config=";
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i].starts_with(joined)) return words[i].substr(joined.size());
    if (words[i] == "--config" && i + 1 < words.size()) return words[i + 1];
  }
  return std::nullopt;
}

CLI::App* find_command(CLI::App& app, const std::string& name) {
  const auto found =
      app.get_subcommands([&](CLI::App* command) { return command->check_name(name); });
  return found.empty() ? nullptr : found[0];
}

}  // namespace

void insert_config(CLI::App& app, std::vector<std::string>& words) {
  const std::optional<std::string> path = config_path(words);
  CLI::App* const command = path ? find_command(app, words[0]) : nullptr;
  if (command == nullptr) return;
  std::vector<std::string> inserted;
  for (CLI::ConfigItem& item : read_settings(*path)) {
    const CLI::App* section = item.parents.empty() ? command : find_command(app, item.parents[0]);
    if (section == nullptr) refuse("{}: [{}] is not a command", *path, item.parents[0]);
    // CLI11 marks the start and the end of a section by these names.
    if (section != command || item.name == "++" || item.name == "--") continue;
    std::ranges::replace(item.name, '_', '-');
    item.name.erase(0, item.name.find_first_not_of('-'));
    const std::string name = (item.name.size() == 1 ? "-" : "--") + item.name;
    CLI::Option* const option = command->get_option_no_throw(name);
    const auto has_it = [&](CLI::App* other) {
      return other->get_option_no_throw(name) != nullptr;
    };
    if (option == nullptr && item.parents.empty() && !app.get_subcommands(has_it).empty()) continue;
    if (option == nullptr || name == "--config" || name == "--help")
      refuse("{}: {} has no option {}; lines are of the form name = value", *path, words[0], name);
    option->take_last();
    const std::string value = fmt::format("{}", fmt::join(item.inputs, ","));
    if (option->get_expected_min() > 0) {
      inserted.insert(inserted.end(), {name, value});
    } else if (value == "true") {
      inserted.push_back(name);
    } else if (value != "false") {
      refuse("{}: {} is true or false, not '{}'", *path, item.name, value);
    }
  }
  words.insert(words.begin() + 1, inserted.begin(), inserted.end());
}

}  // namespace rowflock::cli
