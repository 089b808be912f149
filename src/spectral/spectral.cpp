#include <algorithm>
#include <cmath>

#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "graph/renumbering.hpp"
#include "spectral/assign.hpp"
#include "spectral/embed.hpp"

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

/// How many of the largest components count. The rest are strays: far smaller than a cluster
/// should be, they would each use one up.
Label count_major(const Components& components, Index n, Label k) {
  const double least = std::min(0.1 * static_cast<double>(n) / k, std::sqrt(n) / 2);
  Label major = 0;
  Index covered = 0;
  for (const auto& entry : components.largest) {
    // Strays are the exception: they never make up most of the graph.
    if (static_cast<double>(entry.size) < least && covered >= std::max<Index>(n / 2, k)) break;
    covered += entry.size;
    ++major;
  }
  return major;
}

/// Whether an eigenvector lives on vertices that have far fewer neighbours than is usual in the
/// graph. Such a vector marks a dangling path or tree, which is cheap to cut off but no cluster.
bool marks_dangling_part(const LocalGraph& graph, const Matrix<double>& vectors, Range columns) {
  // Pairs of a weighted sum of log neighbour counts, and the sum of the weights.
  Matrix<double> sums(columns.size() + 1, 2, 0.0);
  for (Index v = 0; v < graph.rows(); ++v) {
    const auto count =
        static_cast<float>(std::max<Index>(1, graph.offsets[v + 1] - graph.offsets[v]));
    const double log_count = std::log(count);
    for (Index j = 0; j <= columns.size(); ++j) {
      const double weight = j < columns.size() ? std::pow(vectors(v, columns.begin + j), 2) : count;
      sums(j, 0) += weight * log_count;
      sums(j, 1) += weight;
    }
  }
  graph.comm().allreduce(sums.values);
  const auto typical = [&](Index j) { return std::exp(sums(j, 0) / sums(j, 1)); };
  const double few = std::min(0.6 * typical(columns.size()), 5.0);
  return std::ranges::any_of(iota(columns.size()), [&](Local j) { return typical(j) < few; });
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

/// Clusters a graph that has no strays, and fewer components than clusters.
SpectralResult cluster(LocalGraph& graph, const Buffer<Label>& components, Label n_components,
                       const SpectralOptions& options, Stopwatch& watch) {
  const Index count = options.n_clusters
                          ? *options.n_clusters
                          : std::min<Index>(options.max_clusters + 1, graph.total_rows());
  const Index spares = options.n_clusters ? 3 : 0;
  Journal* const journal = Checkpoints::journal(options.checkpoints);
  EmbedRequest request{
      count,        spares, options.laplacian, options.regularization.value_or(0), options.eigen,
      options.seed, journal};
  bool may_regularize = !options.regularization && options.laplacian != Laplacian::unnormalized;
  const Kept kept(journal, "regularization", [&](Archive& archive) {
    archive.shared(request.regularization, may_regularize);
  });
  Embedding embedding = embed(graph, components, n_components, request, watch);
  if (std::exchange(may_regularize, false) &&
      marks_dangling_part(graph, embedding.vectors, {n_components, count})) {
    request.regularization =
        sum_all(graph.comm(), graph.weights) / static_cast<double>(graph.total_rows());
    const Spectrum first = std::move(embedding.spectrum);
    embedding = embed(graph, components, n_components, request, watch);
    embedding.spectrum.start_applications += first.start_applications;
    embedding.spectrum.solver_applications += first.solver_applications;
  }

  const Label k = options.n_clusters
                      ? *options.n_clusters
                      : widest_gap(embedding.spectrum.eigenvalues, std::max(2, n_components));
  SpectralResult result;
  const bool components_suffice = k == n_components;
  result.labels = components_suffice ? components
                                     : assign_clusters(graph, embedding.vectors, k, options,
                                                       request.regularization);
  result.embedding = take_columns(embedding.vectors, {0, k});
  result.spectrum = std::move(embedding.spectrum);
  return result;
}

/// Strays get rows of zeros, and join the largest cluster.
SpectralResult cluster_without_strays(const LocalGraph& graph, const Buffer<Label>& places,
                                      Label major, const SpectralOptions& options,
                                      Stopwatch& watch) {
  const Comm& comm = graph.comm();
  const auto is_major = [&](Label place) { return place >= 0 && place < major; };
  Index next = comm.sum_before(Index{std::ranges::count_if(places, is_major)});
  Buffer<Index> numbers(graph.rows());
  for (Index v = 0; v < graph.rows(); ++v) numbers[v] = is_major(places[v]) ? next++ : -1;
  const Renumbering renumbering(comm, std::move(numbers));
  LocalGraph kept = renumbering.apply(graph);
  watch.lap("components");

  SpectralResult result = cluster(kept, renumbering.forward(places), major, options, watch);
  const std::vector<Index> sizes =
      count_by_label(comm, result.labels, static_cast<Label>(result.embedding.cols));
  result.labels = renumbering.backward(
      result.labels, 1, static_cast<Label>(std::ranges::max_element(sizes) - sizes.begin()));
  result.embedding.values =
      renumbering.backward(result.embedding.values, result.embedding.cols, 0.0);
  result.embedding.rows = graph.rows();
  return result;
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
  const auto most = static_cast<Label>(
      std::min<Index>(options.n_clusters.value_or(options.max_clusters), graph.total_rows()));
  comm.report({"finding components"});
  const Components components = find_components(graph, std::max(most, 1024));
  const Label major = count_major(components, graph.total_rows(), options.n_clusters.value_or(2));
  watch.lap("components");

  SpectralResult result;
  if (major >= most) {
    result.labels = pack_components(graph, components, most);
    Embedding embedding =
        embed(graph, result.labels, most,
              {most, 0, options.laplacian, 0, options.eigen, options.seed, nullptr}, watch);
    result.embedding = std::move(embedding.vectors);
    result.spectrum = std::move(embedding.spectrum);
  } else if (major == components.count) {
    result = cluster(graph, components.places(), major, options, watch);
  } else {
    result = cluster_without_strays(graph, components.places(), major, options, watch);
  }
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
