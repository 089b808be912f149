#include "embedding/results.hpp"
#include "core/algebra.hpp"

#include <cmath>
#include <limits>

namespace rowflock::embedding {
namespace {

/// An entry of this part of the usual size is far beyond the eigensolver's error.
constexpr double clear_entry = 1e-3;
/// Component sizes that a result lists.
constexpr std::size_t listed = 100;

}  // namespace

void standardize_columns(const Comm& comm, Matrix<double>& vectors) {
  std::vector<double> squares = column_squares(vectors, vectors.cols);
  comm.allreduce(squares);
  const Partition layout = comm.partition(vectors.rows);

  // Twice the row of the first clear entry, plus one if it is negative.
  std::vector<Index> leads(vectors.cols, std::numeric_limits<Index>::max());
  for (Index j = 0; j < vectors.cols; ++j) {
    const double clear = clear_entry * std::sqrt(squares[j] / static_cast<double>(layout.total()));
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

Matrix<double> without_degrees(Matrix<double> vectors, std::span<const double> degrees,
                               Laplacian laplacian) {
  for (Index v = 0; laplacian == Laplacian::symmetric && v < vectors.rows; ++v) {
    for (double& entry : vectors.row(v)) entry /= degrees[v] > 0 ? std::sqrt(degrees[v]) : 1;
  }
  return vectors;
}

GraphFacts facts_of(const LocalGraph& graph, const Components& components) {
  GraphFacts facts{graph.total_rows(), graph.total_entries() / 2, components.count, {}};
  for (const auto& entry : components.largest) {
    if (facts.component_sizes.size() < listed) facts.component_sizes.push_back(entry.size);
  }
  return facts;
}

void carry_work(const Spectrum& from, Spectrum& to) {
  to.start_applications = from.start_applications;
  to.solver_applications = from.solver_applications;
  to.lobpcg_applications = from.lobpcg_applications;
}

}  // namespace rowflock::embedding
