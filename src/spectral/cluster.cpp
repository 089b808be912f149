#include "spectral/cluster.hpp"

#include <cmath>

#include "core/rows.hpp"
#include "graph/renumbering.hpp"
#include "spectral/assign.hpp"
#include "spectral/labels.hpp"
#include "spectral/periphery.hpp"
#include "spectral/real_splits.hpp"

namespace rowflock {
namespace {

/// Along a shape without clusters, the square roots of the eigenvalues rise evenly or ever more
/// slowly, so a gap among those marks clusters.
Label widest_gap(std::span<const double> eigenvalues, Label least) {
  const auto gap = [&](Label k) {
    return std::sqrt(eigenvalues[k]) - std::sqrt(eigenvalues[k - 1]);
  };
  Label best = least;
  for (Label k = least + 1; k < std::ssize(eigenvalues); ++k) best = gap(k) > gap(best) ? k : best;
  return best;
}

/// One graph with its eigenvectors.
class Solved {
 public:
  Solved(LocalGraph& graph, const Components& components, const SpectralOptions& options,
         Stopwatch& watch)
      : graph_(graph), options_(options) {
    const auto most = static_cast<Label>(
        std::min<Index>(options.n_clusters.value_or(options.max_clusters), graph.total_rows()));
    n_pieces_ = static_cast<Label>(std::min<Index>(components.count, most));
    pieces_ = n_pieces_ == most ? pack_components(graph, components, most) : components.places();
    const bool needs_gap = !options.n_clusters && n_pieces_ < most;
    embedding = embed(graph, pieces_, n_pieces_,
                      {std::min<Index>(needs_gap ? most + 1 : most, graph.total_rows()),
                       needs_gap ? 0 : spare_vectors, options.laplacian,
                       n_pieces_ < most ? options.regularization.value_or(0) : 0, options.eigen,
                       options.seed, Checkpoints::journal(options.checkpoints)},
                      watch);
  }

  /// The number of clusters that was asked for, or else the one that the spectrum
  /// shows.
  Label choose_k() const {
    return options_.n_clusters.value_or(
        widest_gap(embedding.spectrum.eigenvalues, std::max(2, n_pieces_)));
  }

  Buffer<Label> labels(Label k) const {
    return k == n_pieces_ ? pieces_ : assign_clusters(graph_, embedding, k, options_);
  }

  Embedding embedding;

 private:
  const LocalGraph& graph_;
  const SpectralOptions& options_;
  /// Whole components, in at most as many bins as there are clusters.
  Buffer<Label> pieces_;
  Label n_pieces_;
};

/// Puts the vector that each of the first rare groups has once it is cut off before the core's.
void add_rare_vectors(const LocalGraph& graph, const Buffer<Label>& places, Label n_rare,
                      Laplacian laplacian, SpectralResult& result) {
  const Buffer<double> degrees = graph.degrees();
  Matrix<double> all(graph.rows(), n_rare + result.embedding.cols, 0.0);
  for (Index v = 0; v < graph.rows(); ++v) {
    std::ranges::copy(result.embedding.row(v), &all(v, n_rare));
    if (places[v] >= 0)
      all(v, places[v]) = laplacian == Laplacian::symmetric ? std::sqrt(degrees[v]) : 1;
  }
  standardize_columns(graph.comm(), all);
  result.embedding = std::move(all);
  Spectrum& spectrum = result.spectrum;
  const Index count = std::ssize(spectrum.eigenvalues);
  spectrum.eigenvalues.insert(spectrum.eigenvalues.begin(), n_rare, 0.0);
  spectrum.residuals.insert(spectrum.residuals.begin(), n_rare, 0.0);
  spectrum.next_eigenvalues.insert(spectrum.next_eigenvalues.begin(),
                                   spectrum.eigenvalues.begin() + count,
                                   spectrum.eigenvalues.end());
  spectrum.eigenvalues.resize(count);
  spectrum.residuals.resize(count);
}

/// Clusters the graph without its periphery. Rare groups then take the place of splits that are
/// not real, and the rest of the periphery takes the labels of what it hangs from.
SpectralResult cluster_core(const LocalGraph& graph, const VertexSet& periphery,
                            const SpectralResult& whole, const SpectralOptions& options,
                            Stopwatch& watch) {
  const Label most = options.n_clusters.value_or(options.max_clusters);
  RareGroups rare = find_rare_groups(graph, periphery, whole.labels, most - 1, !options.n_clusters);
  const Renumbering to_core =
      Renumbering::keeping(graph, [&](Index v) { return periphery[v] == 0; });
  LocalGraph core = to_core.apply(graph);
  const Components components = find_components(core, std::max(most, listed_components));
  watch.lap("periphery");
  Solved solved(core, components, options, watch);

  Label k = solved.choose_k();
  // Where k is free, separate groups need displace nothing, but they spare the core a false split.
  const std::vector<double> rivals =
      options.n_clusters ? rare.cohesions
                         : std::vector<double>(rare.cohesions.empty() ? 0 : k, INFINITY);
  Label displaced = 0;
  if (!rivals.empty() && components.count < k) {
    const Buffer<Label> groups = merge_fine_groups(core, solved.embedding, k, options).labels();
    displaced = count_displaced_splits(core, solved.embedding.vectors, options.laplacian, groups, k,
                                       rivals);
  }
  k -= displaced;
  const Label n_rare = options.n_clusters
                           ? displaced
                           : std::min(static_cast<Label>(rare.cohesions.size()), most - k);

  SpectralResult result;
  result.labels = to_core.backward(solved.labels(k), 1, -1);
  for (Index v = 0; v < graph.rows(); ++v) {
    if (rare.places[v] >= n_rare) rare.places[v] = -1;
    if (rare.places[v] >= 0) result.labels[v] = k + rare.places[v];
  }
  result.strays = graph.comm().sum(Index{std::ranges::count(result.labels, -1)});
  spread_labels(graph, result.labels, k + n_rare);
  result.embedding = Matrix<double>(0, k);
  result.embedding.values =
      to_core.backward(take_columns(solved.embedding.vectors, {0, k}).values, k, 0.0);
  result.embedding.rows = graph.rows();
  result.spectrum = std::move(solved.embedding.spectrum);
  result.spectrum.add_work_of(whole.spectrum);
  add_rare_vectors(graph, rare.places, n_rare, options.laplacian, result);
  return result;
}

/// A checkpoint of version 0.2 may hold vectors of an operator that is no longer solved.
void drop_outdated_vectors(Journal* journal, const Components& components,
                           const SpectralOptions& options) {
  double tau = 0;
  bool unused = false;
  if (journal != nullptr &&
      journal->restore("regularization", [&](Archive& archive) { archive.shared(tau, unused); }) &&
      (tau != options.regularization.value_or(0) || components.count > 1))
    journal->drop_rest();
}

}  // namespace

SpectralResult cluster(LocalGraph& graph, const Components& components,
                       const SpectralOptions& options, Stopwatch& watch) {
  const Comm& comm = graph.comm();
  Journal* const journal = Checkpoints::journal(options.checkpoints);
  drop_outdated_vectors(journal, components, options);
  // A caller who names the operator gets the eigenvectors of each component as it is.
  const bool keeps_components =
      options.regularization || options.laplacian == Laplacian::unnormalized;
  SpectralResult whole;
  bool needs_core = false;
  const Kept kept(journal, "periphery", [&](Archive& archive) {
    archive.shared(needs_core, whole.spectrum.start_applications,
                   whole.spectrum.solver_applications);
    if (needs_core) archive.spread(whole.labels, graph.rows());
  });
  if (needs_core)
    return cluster_core(graph, find_periphery(graph, components, keeps_components), whole, options,
                        watch);

  VertexSet periphery;
  {
    Solved solved(graph, components, options, watch);
    const Matrix<double>& vectors = solved.embedding.vectors;
    const Label k = solved.choose_k();
    whole = {.labels = solved.labels(k),
             .embedding = take_columns(vectors, {0, k}),
             .spectrum = solved.embedding.spectrum};
    watch.lap("assign");
    if (!has_concentrated_vector(graph, vectors)) return whole;
    comm.report({"finding strays"});
    periphery = find_periphery(graph, components, keeps_components);
    needs_core = takes_a_place(comm, periphery, whole.embedding, whole.labels) &&
                 comm.sum(Index{std::ranges::count(periphery, 0)}) > 2 * vectors.cols;
    watch.lap("periphery");
  }
  return needs_core ? cluster_core(graph, periphery, whole, options, watch) : std::move(whole);
}

}  // namespace rowflock
