#pragma once

#include <string>
#include <vector>

namespace CLI {
class App;
}  // namespace CLI

namespace rowflock::cli {

/// If `words` name a command and a --config file, puts that file's settings in front of the
/// command's own, which so win. Collective; throws InputError.
void insert_config(CLI::App& app, std::vector<std::string>& words);

}  // namespace rowflock::cli
