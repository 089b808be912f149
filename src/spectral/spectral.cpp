#include <algorithm>
#include <cmath>

#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "graph/renumbering.hpp"
#include "spectral/assign.hpp"
#include "spectral/labels.hpp"
#include "spectral/periphery.hpp"
#include "spectral/real_splits.hpp"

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

  /// The number of clusters that was asked for, or else the one from `least` on that the spectrum
  /// shows.
  Label choose_k(Label least) const {
    return options_.n_clusters.value_or(
        widest_gap(embedding.spectrum.eigenvalues, std::max(least, n_pieces_)));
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
  for (std::vector<double>* values : {&result.spectrum.eigenvalues, &result.spectrum.residuals}) {
    const std::size_t count = values->size();
    values->insert(values->begin(), n_rare, 0.0);
    values->resize(count);
  }
}

/// Clusters the graph without its periphery. Rare groups then take the place of splits that are
/// not real, and the rest of the periphery takes the labels of what it hangs from.
SpectralResult cluster_core(const LocalGraph& graph, const VertexSet& periphery,
                            const SpectralResult& whole, const SpectralOptions& options,
                            Stopwatch& watch) {
  const Label most = options.n_clusters.value_or(options.max_clusters);
  RareGroups rare = find_rare_groups(graph, periphery, whole.labels, most - 1);
  const Renumbering to_core =
      Renumbering::keeping(graph, [&](Index v) { return periphery[v] == 0; });
  LocalGraph core = to_core.apply(graph);
  const Components components = find_components(core, std::max(most, listed_components));
  watch.lap("periphery");
  Solved solved(core, components, options, watch);

  Label k = solved.choose_k(rare.n_separate > 0 ? 1 : 2);
  Buffer<Label> labels = solved.labels(k);
  Label n_rare = std::min(rare.n_separate, most - k);
  if (options.n_clusters && !rare.cohesions.empty()) {
    n_rare = count_displaced_splits(core, solved.embedding.vectors, options.laplacian, labels, k,
                                    rare.cohesions);
    k -= n_rare;
    if (n_rare > 0) labels = solved.labels(k);
  }

  SpectralResult result;
  result.labels = to_core.backward(labels, 1, -1);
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
  result.spectrum.start_applications += whole.spectrum.start_applications;
  result.spectrum.solver_applications += whole.spectrum.solver_applications;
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
    const Label k = solved.choose_k(2);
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
      graph, std::max(options.n_clusters.value_or(options.max_clusters), listed_components));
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
