#pragma once

#include "cli/input.hpp"

namespace rowflock::cli {

/// For an input NAME.graph, the file NAME.graph.part.K that gpmetis would write; otherwise none.
class MetisOutput {
 public:
  /// Throws InputError if that would replace a file that the run may not replace.
  MetisOutput(const InputOptions& input, Label k, const OutputOptions& output, Run& run);

  void write(const Buffer<Label>& labels) const;

 private:
  Run& run_;
  std::string name_;
};

}  // namespace rowflock::cli
