#include <algorithm>

#include "comm/sums.hpp"
#include "spectral/cluster.hpp"
#include "spectral/embed.hpp"
#include "spectral/labels.hpp"

namespace rowflock {
namespace {

void check_options(const SpectralOptions& options, Index n) {
  const Label k = options.n_clusters.value_or(2);
  if (k < 1) refuse("k must be at least 1, not {}", k);
  if (k > n) refuse("k = {} exceeds the {} vertices", k, n);
  if (options.max_clusters < 2) refuse("--max-k must be at least 2, not {}", options.max_clusters);
  const double tau = options.regularization.value_or(0);
  if (!(tau >= 0 && tau <= 1e100))
    refuse("--regularize must be auto, or from 0 to 1e100, not {}", tau);
  if (tau > 0 && options.laplacian == Laplacian::unnormalized) {
    refuse("--regularize needs a normalized Laplacian; on D − W it would change no eigenvector");
  }
}

/// The vertices that are no copy of an earlier one. Throws InputError if `firsts` is malformed.
Index count_different(const Halo& halo, const Buffer<Index>& firsts) {
  if (!halo.comm().any(!firsts.empty())) return halo.layout().total();
  Index count = 0;
  halo.comm().agree([&] {
    for (Index v = 0; v < halo.n_own(); ++v) {
      if (std::ssize(firsts) != halo.n_own() || firsts[v] < 0 || firsts[v] > halo.global(v)) {
        refuse("the graph's first_copies do not fit its rows");
      }
      count += firsts[v] == halo.global(v) ? 1 : 0;
    }
  });
  return halo.comm().sum(count);
}

}  // namespace

SpectralResult spectral(MPI_Comm caller, const Graph& given, SpectralOptions options) {
  Stopwatch watch;
  const Comm comm(caller);
  check_graph_size(caller, comm.sum(given.rows()), comm.sum(std::ssize(given.neighbors)));
  LocalGraph graph = LocalGraph::checked(comm, given);
  check_options(options, graph.total_rows());
  const Index different = count_different(graph.halo, given.first_copies);
  if (options.n_clusters > different)
    refuse("k = {}, but there are only {} distinct points", *options.n_clusters, different);
  options.max_clusters = static_cast<Label>(std::min<Index>(options.max_clusters, different));
  const auto identity =
      identify(Checkpoints::journal(options.checkpoints), "spectral clustering", [&] {
        return fmt::format(
            "-k {}\n--regularize {}\n{}",
            options.n_clusters ? std::to_string(*options.n_clusters)
                               : fmt::format("auto up to {}", options.max_clusters),
            options.regularization ? fmt::format("{}", *options.regularization) : "auto",
            eigen_facts(comm, given, options.laplacian, options.eigen, options.seed));
      });
  watch.lap("prepare");
  comm.report({"finding components"});
  const Components components = find_components_above_rounding(
      graph, std::max(options.n_clusters.value_or(options.max_clusters), listed_components),
      weight_rounding(options.laplacian));
  watch.lap("components");

  SpectralResult result = cluster(graph, components, options, watch);
  const auto k = static_cast<Label>(result.embedding.cols);
  if (different < graph.total_rows()) {
    Buffer<Label> shared =
        fetch(comm, graph.halo.layout(), result.labels.data(), given.first_copies);
    if (std::ranges::min(count_by_label(comm, shared, k)) > 0) result.labels = std::move(shared);
  }
  number_by_first_vertex(graph, result.labels, k);
  result.sizes = count_by_label(comm, result.labels, k);
  result.graph = facts_of(graph, components);
  watch.lap("assign");
  result.seconds = watch.phases();
  return result;
}

}  // namespace rowflock
