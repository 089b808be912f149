#include "core/rows.hpp"
#include "rowflock/graph.hpp"
#include "storage/checksum.hpp"
#include "storage/journal.hpp"

namespace rowflock {
namespace {

std::string facts(const Comm& comm, PointsView points, const NeighborOptions& options) {
  return fmt::format(
      "--neighbors {}\n--metric {}\n--affinity {}\n--search {}\n--seed {}\ndata of {}",
      options.n_neighbors, options.metric == Metric::cosine ? "cosine" : "euclidean",
      std::array{"local", "gaussian", "binary"}[static_cast<int>(options.affinity)],
      std::array{"auto", "exact", "approximate"}[static_cast<int>(options.search)], options.seed,
      fingerprint(comm, points));
}

void keep(Archive& archive, NeighborGraph& found, Index rows) {
  double recall = found.recall.value_or(-1);
  archive.shared(recall);
  if (recall >= 0) found.recall = recall;
  archive.spread(found.neighbors, rows);
  Graph& graph = found.graph;
  Buffer<Index> lengths = row_lengths(graph.offsets);
  archive.spread(lengths, rows);
  if (archive.loading()) graph.offsets = row_offsets(lengths);
  archive.spread(graph.neighbors, graph.offsets.back());
  archive.spread(graph.weights, graph.offsets.back());
  archive.spread_if_any(graph.first_copies, rows);
}

}  // namespace

NeighborGraph& neighbor_graph(MPI_Comm comm, PointsView points, const NeighborOptions& options,
                              Checkpoints& checkpoints) {
  Journal* const journal = Checkpoints::journal(&checkpoints);
  journal->hold(
      journal->identify("a neighbour search", [=] { return facts(Comm(comm), points, options); }));
  const auto kept = std::make_shared<Milestone<NeighborGraph>>(
      journal, "graph", [&] { return neighbor_graph(comm, points, options); },
      [rows = points.rows](Archive& archive, NeighborGraph& found) { keep(archive, found, rows); });
  journal->hold(kept);
  return kept->value;
}

}  // namespace rowflock
