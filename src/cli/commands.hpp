#pragma once

#include "cli/options.hpp"

namespace rowflock::cli {

std::unique_ptr<Command> kmeans_command();
std::unique_ptr<Command> spectral_command();
std::unique_ptr<Command> bisect_command();
std::unique_ptr<Command> partition_command();
std::unique_ptr<Command> graph_command();
std::unique_ptr<Command> predict_command();
std::unique_ptr<Command> score_command();
std::unique_ptr<Command> generate_command();

}  // namespace rowflock::cli
