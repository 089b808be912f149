#include "report/cluster_moments.hpp"

namespace rowflock::report {

Matrix<double> cluster_means(const Comm& comm, const Clustering& clustering) {
  Matrix<double> means;
  comm.agree([&] {
    means = {std::ssize(clustering.sizes), clustering.rows.dim(), 0.0};
    for_each_block(clustering.rows, [&](DataView block, Range rows) {
      for (Index i = 0; i < rows.size(); ++i) {
        const Label label = clustering.labels[rows.begin + i];
        const double share = ratio(1, clustering.sizes[label]);
        for_each_entry(block, i, clustering.metric,
                       [&](Index j, double value) { means(label, j) += share * value; });
      }
    });
  });
  comm.allreduce(means.values);
  return means;
}

Buffer<double> squared_distances(const Clustering& clustering, const Matrix<double>& centers) {
  // A sparse row differs from its centre by all of that, but for its own entries.
  const bool is_sparse = clustering.rows.is_sparse();
  std::vector<double> center_squares(centers.rows, 0.0);
  for (Index c = 0; is_sparse && c < centers.rows; ++c) {
    for (const double value : centers.row(c)) center_squares[c] += value * value;
  }
  Buffer<double> squares(clustering.rows.rows());
  for_each_block(clustering.rows, [&](DataView block, Range rows) {
    for (Index i = 0; i < rows.size(); ++i) {
      const Label label = clustering.labels[rows.begin + i];
      double sum = center_squares[label];
      for_each_entry(block, i, clustering.metric, [&](Index j, double value) {
        sum += std::pow(value - centers(label, j), 2) -
               (is_sparse ? std::pow(centers(label, j), 2) : 0);
      });
      squares[rows.begin + i] = std::max(sum, 0.0);
    }
  });
  return squares;
}

}  // namespace rowflock::report
