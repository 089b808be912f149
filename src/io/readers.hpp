#pragma once

#include "comm/memory.hpp"
#include "core/index_map.hpp"
#include "rowflock/io.hpp"

// One reader for each format. All are collective, and time themselves on `watch`.

namespace rowflock::io {

struct Source {
  const Comm& comm;
  const std::string& path;
  const ReadOptions& options;
  Stopwatch& watch;

  /// Runs collective work whose errors do not name the file, and puts its name in front.
  template <class Work>
  auto naming_file(Work work) const {
    try {
      return work();
    } catch (const InputError& error) {
      refuse("{}: {}", path, error.what());
    }
  }
};

Input read_npy(const Source& source);
Input read_table(const Source& source);
/// Points or a graph, as `source.options.as` says.
Input read_matrix_market(const Source& source);
Input read_metis(const Source& source);
Input read_petsc(const Source& source);
Input read_edge_list(const Source& source);

/// Undirected edges between vertices that are known by any non-negative IDs.
struct EdgeList {
  IndexMap ids;
  /// In the numbers that `ids` gives.
  Buffer<Edge> edges;

  void add(Edge edge) {
    edges.push_back({ids.number(edge.from), ids.number(edge.to), edge.weight});
  }

  /// The graph on the listed vertices in ascending order of ID, and this rank's IDs.
  std::pair<Graph, Buffer<Index>> assemble(const Source& source) &&;
};

/// Checks rows of W as they were read, whose messages number vertices from `base`.
Graph accept_similarity(const Source& source, Graph graph, Index base);

}  // namespace rowflock::io
