#pragma once

#include "graph/local_graph.hpp"

namespace rowflock::spectral_clustering {

/// Groups of vertices that can be merged, with the weight between each two of them on every rank.
class QuotientGraph {
 public:
  /// `regularization` is added to each degree.
  /// Collective.
  QuotientGraph(const LocalGraph& graph, const Buffer<Label>& labels, Label n_groups,
                double regularization = 0);

  /// Those that are neither empty nor merged into another.
  const std::vector<Label>& groups() const { return groups_; }
  double between(Label a, Label b) const { return weights_(a, b); }
  double volume(Label a) const { return volumes_[a]; }
  double cut(Label a) const;

  /// The group of each own vertex and ghost.
  const Buffer<Label>& membership() const { return labels_; }

  void merge(Label kept, Label dropped);

  /// For the own vertices, with the groups numbered from 0.
  Buffer<Label> labels() const;

 private:
  Index rows_;
  Buffer<Label> labels_;
  Matrix<double> weights_;
  std::vector<double> volumes_;
  std::vector<Label> groups_;
};

/// Merges groups until k are left, each time those that leave the smallest normalized cut.
void merge_down(QuotientGraph& quotient, Label k);

/// The weight of the cut over the geometric mean of the volumes. Unlike the normalized cut, it is
/// not made small by cutting off a few loosely tied vertices.
double relative_cut(const QuotientGraph& quotient);

}  // namespace rowflock::spectral_clustering
