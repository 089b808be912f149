#include "spectral/embed.hpp"

#include <cmath>
#include <limits>

#include "comm/sums.hpp"
#include "eigen/krylov_schur.hpp"

namespace rowflock {
namespace {

eigen::Operator make_operator(const LocalGraph& graph, Laplacian laplacian) {
  eigen::Operator a{graph, graph.degrees(), Buffer<double>(graph.halo.n_local(), 1.0)};
  for (Index v = 0; v < graph.rows(); ++v) {
    // An isolated vertex keeps a zero row, and so counts as a component under every Laplacian.
    if (laplacian != Laplacian::unnormalized && a.diagonal[v] > 0) {
      a.scales[v] = 1 / std::sqrt(a.diagonal[v]);
    }
    a.norm_bound = std::max(a.norm_bound, 2 * a.diagonal[v] * a.scales[v] * a.scales[v]);
  }
  graph.halo.update(a.scales.data());
  a.norm_bound = graph.comm().max(a.norm_bound);
  return a;
}

eigen::Eigenpairs null_space(const eigen::Operator& a, const Buffer<Label>& pieces,
                             Label n_pieces) {
  eigen::Eigenpairs pairs{std::vector<double>(n_pieces, 0.0), {a.graph.rows(), n_pieces, 0.0}};
  for (Index v = 0; v < a.graph.rows(); ++v) pairs.vectors(v, pieces[v]) = 1 / a.scales[v];
  standardize_columns(a.graph.comm(), pairs.vectors);
  return pairs;
}

/// A residual on the symmetric operator grows by at most this much on the random-walk one.
double scale_ratio(const eigen::Operator& a) {
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
  for (const double scale : a.scales) {
    least = std::min(least, scale);
    most = std::max(most, scale);
  }
  return a.graph.comm().max(most) / a.graph.comm().min(least);
}

}  // namespace

Embedding embed(const LocalGraph& graph, const Buffer<Label>& pieces, Label n_pieces,
                const EmbedRequest& request) {
  if (!(request.eigen.tol > 0 && request.eigen.tol < 1)) {
    refuse("the eigensolver's tolerance must lie between 0 and 1, not {}", request.eigen.tol);
  }
  const eigen::Operator a = make_operator(graph, request.laplacian);
  const bool random_walk = request.laplacian == Laplacian::random_walk;
  const eigen::Tolerance tolerance{request.eigen.tol / (random_walk ? scale_ratio(a) : 1),
                                   1e-12 * a.norm_bound};

  Embedding result;
  Spectrum& spectrum = result.spectrum;
  eigen::Eigenpairs pairs = null_space(a, pieces, n_pieces);
  if (request.count > n_pieces) {
    eigen::Solution solution = eigen::krylov_schur(
        a, pairs, {request.count, tolerance, Random(request.seed), request.eigen.petsc_arguments});
    pairs = std::move(solution.pairs);
    std::fill_n(pairs.values.begin(), n_pieces, 0.0);
    spectrum.eigensolver = solution.solver;
    spectrum.applications = solution.applications;
  }
  spectrum.eigenvalues = pairs.values;
  spectrum.residuals = a.residuals(pairs.vectors, pairs.values);
  for (std::size_t j = 0; j < pairs.values.size(); ++j) {
    if (spectrum.residuals[j] <= tolerance(pairs.values[j])) continue;
    throw ConvergenceError(fmt::format(
        "eigenvalue {} ({:.6g}) has the residual {:.3g}, above the {:.3g} that --eigen-tol allows",
        j + 1, pairs.values[j], spectrum.residuals[j], tolerance(pairs.values[j])));
  }

  result.vectors = std::move(pairs.vectors);
  for (Index v = 0; random_walk && v < graph.rows(); ++v) {
    for (double& entry : result.vectors.row(v)) entry *= a.scales[v];
  }
  standardize_columns(graph.comm(), result.vectors);
  return result;
}

void standardize_columns(const Comm& comm, Matrix<double>& vectors) {
  std::vector<double> squares(vectors.cols, 0.0);
  for (Index v = 0; v < vectors.rows; ++v) {
    for (Index j = 0; j < vectors.cols; ++j) squares[j] += vectors(v, j) * vectors(v, j);
  }
  comm.allreduce(squares);
  const Partition layout = comm.partition(vectors.rows);

  // Twice the row of the first clear entry, plus one if it is negative.
  std::vector<Index> leads(vectors.cols, std::numeric_limits<Index>::max());
  for (Index j = 0; j < vectors.cols; ++j) {
    const double clear = 1e-3 * std::sqrt(squares[j] / static_cast<double>(layout.total()));
    for (Index v = 0; v < vectors.rows; ++v) {
      if (std::abs(vectors(v, j)) <= clear) continue;
      leads[j] = 2 * (layout.of(comm.rank()).begin + v) + (vectors(v, j) < 0 ? 1 : 0);
      break;
    }
  }
  comm.allreduce(leads, MPI_MIN);

  std::vector<double> factors(vectors.cols);
  for (Index j = 0; j < vectors.cols; ++j) {
    factors[j] = (leads[j] % 2 == 0 ? 1 : -1) / std::sqrt(squares[j]);
  }
  for (Index v = 0; v < vectors.rows; ++v) {
    for (Index j = 0; j < vectors.cols; ++j) vectors(v, j) *= factors[j];
  }
}

GraphFacts facts_of(const LocalGraph& graph, const Components& components) {
  constexpr std::size_t listed = 100;
  GraphFacts facts{
      graph.total_rows(), graph.comm().sum(std::ssize(graph.targets)) / 2, components.count, {}};
  for (const auto& entry : components.largest) {
    if (facts.component_sizes.size() < listed) facts.component_sizes.push_back(entry.size);
  }
  return facts;
}

}  // namespace rowflock
