#include "jobs/identity.hpp"

#include <sstream>

#include "core/metric_names.hpp"
#include "core/rows.hpp"
#include "points/blocks.hpp"
#include "storage/checksum.hpp"

namespace rowflock::jobs {
namespace {

template <class... Arrays>
std::string checksums(const Comm& comm, const Arrays&... arrays) {
  std::string text;
  ((text += fmt::format("{:08x}", checksum(comm, std::as_bytes(std::span(arrays))))), ...);
  return text;
}

template <class Enum>
const char* name_of(Enum value, std::initializer_list<const char*> names) {
  return names.begin()[static_cast<int>(value)];
}

template <class Options>
std::string eigen_facts(const std::string& graph, const Options& options) {
  return fmt::format("`laplacian = {}`\n`eigen.tol = {}`\n{}\n`seed = {}`\n{}",
                     name_of(options.laplacian, {"unnormalized", "symmetric", "random_walk"}),
                     options.eigen.tol, options.eigen.plain ? "`eigen.plain`" : "a warm start",
                     options.seed, graph.empty() ? "" : "data of " + graph);
}

}  // namespace

const std::string& Identity::facts() const {
  if (facts_.empty()) facts_ = find_facts_();
  return facts_;
}

void Identity::check(const std::string& saved_job, const std::string& saved_facts,
                     const std::string& path) const {
  if (saved_job != job_)
    refuse("cannot resume from {}: it holds {}, and this job starts {}", path, saved_job, job_);
  std::istringstream then(saved_facts);
  std::istringstream now(facts());
  for (std::string old, own; std::getline(then, old) && std::getline(now, own);) {
    if (old != own && !old.empty() && !own.empty())
      refuse("cannot resume from {}: it is for {}, and this job has {}", path, old, own);
  }
}

Identity identify(MPI_Comm caller, DataView points, const KMeansOptions& options,
                  std::optional<Label> most_k) {
  return {"k-means", [=, &options] {
            const Comm comm(caller);
            const std::string k =
                fmt::format("{}{}", options.n_clusters, most_k ? fmt::format(":{}", *most_k) : "");
            const std::string init =
                options.initial_centers
                    ? fmt::format("centres with the checksum {:08x}",
                                  checksum(as_bytes(std::span(options.initial_centers->values))))
                    : name_of(options.init, {"kmeans_plus_plus", "random"});
            const std::string data = fingerprint(comm, points);
            return fmt::format(
                "`n_clusters = {}`\n`solver = {}`\n`metric = {}`\n`min_size = {}`\n`max_size = "
                "{}`\n`init = {}`\n`n_init = {}`\n"
                "`max_iter = {}`\n`tol = {}`\n{}\n`seed = {}`\ndata of {}\n`weights` with the "
                "checksum {:08x}\n`search = {}`",
                k, name_of(options.solver, {"als", "gradient_descent", "minibatch"}),
                name_of(options.metric), options.min_size.value_or(1), options.max_size.value_or(0),
                init, options.n_init, options.max_iter, options.tol,
                options.refine ? "refinement" : "`refine = false`", options.seed, data,
                checksum(comm, as_bytes(options.weights)),
                options.search == Search::approximate ? "approximate" : "exact");
          }};
}

Identity identify(MPI_Comm comm, DataView points, const NeighborOptions& options) {
  return {"a neighbour search", [=] {
            return fmt::format(
                "`n_neighbors = {}`\n`metric = {}`\n`affinity = {}`\n`search = {}`\n`seed = "
                "{}`\ndata of {}",
                options.n_neighbors, name_of(options.metric),
                name_of(options.affinity, {"local", "gaussian", "binary"}),
                name_of(options.search, {"automatic", "exact", "approximate"}), options.seed,
                fingerprint(Comm(comm), points));
          }};
}

Identity identify(const std::string& graph, const BisectOptions& options) {
  return {"a bisection", [=] {
            const std::string split =
                options.balance ? fmt::format("`balance = {}`", *options.balance)
                                : fmt::format("`split = {}`",
                                              name_of(options.split, {"sign", "median", "sweep"}));
            return split + '\n' + eigen_facts(graph, options);
          }};
}

Identity identify(const std::string& graph, const PartitionOptions& options) {
  return {"a partition", [=] {
            return fmt::format("`n_parts = {}`\n`balance = {}`\n`seed = {}`\n{}", options.n_parts,
                               options.balance, options.seed,
                               graph.empty() ? "" : "data of " + graph);
          }};
}

Identity identify(const std::string& graph, const SpectralOptions& options) {
  return {"spectral clustering", [=] {
            return fmt::format(
                "{}\n`regularization = {}`\n{}",
                options.n_clusters
                    ? fmt::format("`n_clusters = {}`", *options.n_clusters)
                    : fmt::format("`n_clusters = auto`\n`max_clusters = {}`", options.max_clusters),
                options.regularization ? fmt::format("{}", *options.regularization) : "auto",
                eigen_facts(graph, options));
          }};
}

std::string fingerprint(const Comm& comm, DataView points) {
  std::vector<RunningChecksum> arrays(points.is_sparse() ? 3 : 1);
  comm.agree([&] {
    for_each_block(points, [&](DataView block, Range /*rows*/) {
      if (const auto* sparse = std::get_if<SparseView>(&block.view)) {
        const Buffer<Index> lengths = row_lengths(sparse->offsets);
        arrays[0].add(as_bytes(std::span(lengths)));
        arrays[1].add(as_bytes(sparse->columns));
        return arrays[2].add(as_bytes(sparse->values));
      }
      std::visit(
          [&](const auto* x) { arrays[0].add(as_bytes(std::span(x, block.rows() * block.dim()))); },
          std::get<PointsView>(block.view).data);
    });
  });
  std::string sums;
  for (const RunningChecksum& array : arrays) sums += fmt::format("{:08x}", array.of_all(comm));
  return fmt::format("{} × {} points with the checksum {}", comm.sum(points.rows()), points.dim(),
                     sums);
}

bool are_of_dense_points(std::string_view facts) {
  constexpr std::string_view lead = "points with the checksum ";
  const std::size_t at = facts.find(lead);
  // Sparse points have three checksums.
  return at != std::string_view::npos &&
         std::min(facts.find('\n', at), facts.size()) - at == lead.size() + 8;
}

std::string fingerprint(const Comm& comm, const Graph& graph) {
  const std::string sums = checksums(comm, row_lengths(graph.offsets), graph.neighbors,
                                     graph.weights, graph.vertex_weights);
  return fmt::format("{} vertices with the checksum {}", comm.sum(graph.rows()), sums);
}

}  // namespace rowflock::jobs
