#include "spectral_clustering/quotient_graph.hpp"

#include <cmath>
#include <limits>

namespace rowflock::spectral_clustering {

QuotientGraph::QuotientGraph(const LocalGraph& graph, const Buffer<Label>& labels, Label n_groups,
                             double regularization)
    : rows_(graph.rows()),
      labels_(graph.halo.extended(labels)),
      weights_(n_groups, n_groups, 0.0),
      volumes_(n_groups, 0.0) {
  for (Index v = 0; v < rows_; ++v) {
    double* const row = &weights_(labels_[v], 0);
    graph.for_each_edge(v, [&](Local u, double weight) { row[labels_[u]] += weight; });
    // Even a group of isolated vertices has a volume to divide by.
    volumes_[labels_[v]] += regularization + 1e-200;
  }
  graph.comm().allreduce(weights_.values);
  graph.comm().allreduce(volumes_);
  for (Label a = 0; a < n_groups; ++a) {
    volumes_[a] = std::accumulate(&weights_(a, 0), &weights_(a, 0) + n_groups, volumes_[a]);
    if (volumes_[a] > 0) groups_.push_back(a);
  }
}

double QuotientGraph::cut(Label a) const {
  double sum = 0;
  for (const Label b : groups_) sum += b != a ? weights_(a, b) : 0;
  return sum;
}

void QuotientGraph::merge(Label kept, Label dropped) {
  for (const Label c : groups_) weights_(kept, c) += weights_(dropped, c);
  for (const Label c : groups_) weights_(c, kept) += weights_(c, dropped);
  volumes_[kept] += volumes_[dropped];
  std::erase(groups_, dropped);
  for (Label& label : labels_) label = label == dropped ? kept : label;
}

Buffer<Label> QuotientGraph::labels() const {
  std::vector<Label> numbers(volumes_.size());
  for (Label i = 0; i < std::ssize(groups_); ++i) numbers[groups_[i]] = i;
  Buffer<Label> own(rows_);
  for (Index v = 0; v < rows_; ++v) own[v] = numbers[labels_[v]];
  return own;
}

void merge_down(QuotientGraph& quotient, Label k) {
  while (std::ssize(quotient.groups()) > k) {
    std::tuple<double, Label, Label> best{-std::numeric_limits<double>::infinity(), 0, 0};
    const auto inside = [&](Label a) { return quotient.between(a, a); };
    for (const Label a : quotient.groups()) {
      for (const Label b : quotient.groups()) {
        if (b >= a) break;
        const double together = (inside(a) + inside(b) + 2 * quotient.between(a, b)) /
                                (quotient.volume(a) + quotient.volume(b));
        best = std::max(
            best,
            {together - inside(a) / quotient.volume(a) - inside(b) / quotient.volume(b), b, a});
      }
    }
    quotient.merge(std::get<1>(best), std::get<2>(best));
  }
}

double relative_cut(const QuotientGraph& quotient) {
  double cut = 0;
  double logs = 0;
  for (const Label a : quotient.groups()) {
    cut += quotient.cut(a);
    logs += std::log(quotient.volume(a));
  }
  return cut / std::exp(logs / static_cast<double>(quotient.groups().size()));
}

}  // namespace rowflock::spectral_clustering
