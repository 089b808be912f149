#pragma once

#include <memory>

#include "cli/options.hpp"

namespace rowflock::cli {

class Command {
 public:
  struct About {
    std::string name;
    std::string summary;
    std::string examples;
    bool takes_petsc_arguments = false;
  };

  virtual ~Command() = default;
  virtual About about() const = 0;
  virtual void declare(Options& options) = 0;
  virtual void run(const Invocation& invocation) = 0;
};

/// Parses the arguments and runs the command they name, or prints help. Throws InputError.
void dispatch(const std::vector<std::unique_ptr<Command>>& commands,
              std::vector<std::string> words);

std::unique_ptr<Command> kmeans_command();
std::unique_ptr<Command> spectral_command();
std::unique_ptr<Command> bisect_command();
std::unique_ptr<Command> partition_command();
std::unique_ptr<Command> graph_command();
std::unique_ptr<Command> predict_command();
std::unique_ptr<Command> score_command();
std::unique_ptr<Command> generate_command();

}  // namespace rowflock::cli
