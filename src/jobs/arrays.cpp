#include "jobs/arrays.hpp"
#include "comm/sharers.hpp"
#include "core/rows.hpp"

namespace rowflock::jobs {
namespace {

/// Every rank reads all the small arrays, so many centres are stored as a large one.
void list_centers(Archive& archive, const std::string& name, Matrix<double>& centers) {
  constexpr Index small_values = Index{1} << 17;
  const auto& arrays = archive.contents().arrays;
  const bool is_large = archive.is_loading() ? arrays.contains(name) && arrays.at(name).checksum
                                             : std::ssize(centers.values) > small_values;
  if (!is_large) return archive.shared(name, centers);
  const Comm& comm = archive.comm();
  Matrix<double> mine =
      to_doubles(slice(centers, even_share(centers.rows, comm.rank(), comm.size())));
  archive.spread(name, mine);
  if (archive.is_loading()) centers = shared_rows(comm, mine);
}

void list_memberships(Archive& archive, const std::string& group, k_means::Memberships& z) {
  archive.spread(group + "member_of", z.clusters);
  archive.spread(group + "memberships", z.shares);
}

void list_fit(Archive& archive, const std::string& group, k_means::Fit& fit) {
  list_centers(archive, group + "centers", fit.centers);
  archive.shared(group + "masses", fit.masses);
  archive.shared(group + "inertia", fit.inertia);
  archive.shared(group + "iterations", fit.iterations);
  archive.shared(group + "converged", fit.converged);
  archive.shared(group + "by_hartigan", fit.by_hartigan);
  archive.shared(group + "trials", fit.trials);
  archive.shared(group + "loss_curve", fit.loss_curve);
  archive.shared(group + "prices", fit.prices);
  archive.spread(group + "labels", fit.labels);
  archive.spread(group + "costs", fit.costs);
  list_memberships(archive, group, fit.memberships);
}

void list_embedding(Archive& archive, const std::string& group, embedding::Embedding& embedding) {
  Spectrum& spectrum = embedding.spectrum;
  archive.spread(group + "vectors", embedding.vectors);
  archive.shared(group + "eigenvalues", spectrum.eigenvalues);
  archive.shared(group + "residuals", spectrum.residuals);
  archive.shared(group + "next_eigenvalues", spectrum.next_eigenvalues);
  archive.shared(group + "regularization", spectrum.regularization);
  archive.shared(group + "solver", spectrum.eigensolver);
  archive.shared(group + "levels", spectrum.levels);
  archive.shared(group + "start_products", spectrum.start_applications);
  archive.shared(group + "krylov_schur_products", spectrum.solver_applications);
  archive.shared(group + "lobpcg_products", spectrum.lobpcg_applications);
}

void list_eigensolver(Archive& archive, embedding::State& state) {
  archive.shared("eigensolver/stage", state.stage);
  archive.shared("eigensolver/weight_cap", state.weight_cap);
  archive.shared("eigensolver/least_weight_cap", state.least_weight_cap);
  archive.spread("eigensolver/vectors", state.iterate.vectors);
  archive.shared("eigensolver/values", state.iterate.values);
  archive.shared("eigensolver/residuals", state.iterate.residuals);
  archive.shared("eigensolver/falls", state.iterate.falls);
  archive.shared("eigensolver/steps", state.iterate.steps);
  archive.shared("eigensolver/random_starts", state.iterate.random_starts);
  archive.shared("eigensolver/converged", state.iterate.converged);
  list_embedding(archive, "eigensolver/partial/", state.partial);
}

/// One member of each record, as an array of its own.
template <class Record, class Member>
void list_member(Archive& archive, const std::string& name, std::vector<Record>& records,
                 Member Record::* member) {
  std::vector<Member> values(records.size());
  std::ranges::transform(records, values.begin(), member);
  archive.shared(name, values);
  records.resize(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) records[i].*member = values[i];
}

template <class Record, class Member>
void list_member(Archive& archive, const std::string& name, Matrix<Record>& records,
                 Member Record::* member) {
  Matrix<Member> values(records.rows, records.cols);
  std::ranges::transform(records.values, values.values.begin(), member);
  archive.spread(name, values);
  if (records.cols == 0) records = Matrix<Record>(values.rows, values.cols, {});
  for (std::size_t i = 0; i < values.values.size(); ++i)
    records.values[i].*member = values.values[i];
}

}  // namespace

void list_arrays(Archive& archive, k_means::State& state) {
  k_means::Start& start = state.start;
  archive.shared("kmeans/stage", start.stage);
  archive.shared("kmeans/seeding/chosen", start.seeding.chosen);
  archive.shared("kmeans/seeding/squares", start.seeding.squares);
  archive.shared("kmeans/seeding/draws", start.seeding.draws);
  archive.shared("kmeans/refinements", start.refinements);
  list_centers(archive, "kmeans/iterate/centers", start.iterate.centers);
  archive.shared("kmeans/iterate/prices", start.iterate.prices);
  archive.shared("kmeans/iterate/iterations", start.iterate.iterations);
  archive.shared("kmeans/iterate/loss_curve", start.iterate.loss_curve);
  archive.shared("kmeans/iterate/least_shift", start.iterate.shift_tolerance);
  archive.shared("kmeans/iterate/recent_masses", start.iterate.recent_masses);
  list_centers(archive, "kmeans/iterate/velocity", start.iterate.velocity);
  list_memberships(archive, "kmeans/iterate/", start.iterate.memberships);
  archive.spread("kmeans/iterate/labels", start.iterate.labels);
  archive.shared("kmeans/iterate/converged", start.iterate.converged);
  archive.shared("kmeans/trials/count", start.trials.count);
  archive.shared("kmeans/trials/depth", start.trials.centers_to_move);
  archive.shared("kmeans/trials/is_thorough", start.trials.is_thorough);
  archive.shared("kmeans/trials/patience", start.trials.patience);
  list_fit(archive, "kmeans/trials/best/", start.trials.best);
  list_fit(archive, "kmeans/fit/", start.fit);
  archive.shared("kmeans/starts", state.starts);
  list_fit(archive, "kmeans/best/", state.best);
  list_member(archive, "kmeans/scores/k", state.scores, &KMeansChoice::Trial::k);
  list_member(archive, "kmeans/scores/inertia", state.scores, &KMeansChoice::Trial::inertia);
  list_member(archive, "kmeans/scores/silhouette", state.scores, &KMeansChoice::Trial::silhouette);
  list_fit(archive, "kmeans/chosen/", state.chosen);
}

void list_arrays(Archive& archive, neighbors::State& state) {
  archive.shared("search/stage", state.stage);
  list_member(archive, "search/nearest_rows", state.search.nearest, &neighbors::Neighbor::row);
  list_member(archive, "search/nearest_squares", state.search.nearest,
              &neighbors::Neighbor::square);
  archive.shared("search/scanned", state.search.scanned);
  archive.spread("search/passes", state.search.passes);
  archive.shared("search/centers", state.search.centers);
  archive.spread("search/cells", state.search.cells);
  archive.shared("search/skips_copies", state.skips_copies);
  std::vector<double> recall(state.found.recall ? 1 : 0, state.found.recall.value_or(0));
  archive.shared("search/recall", recall);
  if (!recall.empty()) state.found.recall = recall[0];
  archive.spread("search/neighbors", state.found.neighbors);
  archive.spread("search/distances", state.found.distances);
  Graph& graph = state.found.graph;
  Buffer<Index> lengths = row_lengths(graph.offsets);
  archive.spread("graph/row_lengths", lengths);
  graph.offsets = row_offsets(lengths);
  archive.spread("graph/columns", graph.neighbors);
  archive.spread("graph/weights", graph.weights);
  archive.spread("graph/first_copies", graph.first_copies);
}

void list_arrays(Archive& archive, bisection::State& state) {
  list_eigensolver(archive, state.eigensolver);
  list_embedding(archive, "embedding/", state.embedding);
  archive.spread("cut/sides", state.cut.labels);
  archive.shared("cut/rounds", state.cut.rounds);
}

void list_arrays(Archive& archive, cut::State& state) {
  archive.spread("cut/labels", state.labels);
  archive.shared("cut/rounds", state.rounds);
}

void list_arrays(Archive& archive, spectral_clustering::State& state) {
  archive.shared("clusters/stage", state.stage);
  list_eigensolver(archive, state.eigensolver);
  list_embedding(archive, "embedding/", state.embedding);
  archive.shared("clusters/k", state.k);
  archive.shared("clusters/rare", state.n_rare);
  list_arrays(archive, state.k_means);
  archive.spread("clusters/labels", state.labels);
  archive.shared("clusters/is_on_core", state.is_on_core);
  archive.spread("clusters/periphery", state.periphery);
}

}  // namespace rowflock::jobs
