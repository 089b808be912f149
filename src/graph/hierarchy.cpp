#include "graph/hierarchy.hpp"

#include "graph/ordering.hpp"

namespace rowflock {
namespace {

/// A level saves work if it has under half the edges of the one before, or if so few hardly count.
constexpr Index negligible_entries = 20'000;
/// With fewer rows than this, a rank spends more on messages than on arithmetic.
constexpr Index fewest_rows_for_a_rank = 1000;

}  // namespace

Hierarchy::Hierarchy(LocalGraph given) : given_layout_(given.halo.layout()) {
  levels_.push_back({std::move(given)});
}

bool Hierarchy::reorder() {
  if (has_locality_) return *has_locality_;
  VertexOrder ordering = find_ordering(graph());
  if (ordering.numbers) {
    order_.emplace(graph().comm(), std::move(*ordering.numbers));
    graph() = order_->apply(std::move(graph()));
  }
  has_locality_ = ordering.has_locality;
  return ordering.has_locality;
}

void Hierarchy::restore_order() {
  drop_coarse_levels();
  if (order_) graph() = order_->inverse().apply(std::move(graph()));
  order_.reset();
  has_locality_.reset();
}

LocalGraph Hierarchy::given_graph() const {
  return order_ ? order_->inverse().apply(graph()) : graph();
}

void Hierarchy::coarsen_to(Index vertices) {
  while (coarsest().total_rows() > vertices && add_level(aggregate(coarsest()), true)) {
  }
}

bool Hierarchy::add_level(Leaders leaders, bool only_if_sparser) {
  const LocalGraph& fine = coarsest();
  const Comm& comm = fine.comm();
  auto [numbers, count] = number_groups(fine, std::move(leaders));
  std::vector<Index> counts = comm.allgather(count);
  const Index vertices = std::reduce(counts.begin(), counts.end());
  if (only_if_sparser && ratio(vertices, fine.total_rows()) >= stalled) return false;

  int stride = levels_.back().stride;
  while (stride < comm.size() && vertices < fewest_rows_for_a_rank * ceil_div(comm.size(), stride))
    stride *= 2;
  for (int rank = 0; rank < comm.size(); ++rank)
    counts[rank / stride * stride] += std::exchange(counts[rank], 0);
  Aggregates aggregates(fine, std::exchange(numbers, {}), Partition(counts));
  Graph coarse = contract(fine, aggregates);
  // Above the finest level even a slow step pays, since it leads to a direct solution.
  if (only_if_sparser && depth() == 1 &&
      2 * comm.sum(std::ssize(coarse.neighbors)) >= fine.total_entries() + negligible_entries)
    return false;
  levels_.push_back({{comm, std::move(coarse)}, stride, std::move(aggregates)});
  levels_.back().graph.sort_rows();
  return true;
}

}  // namespace rowflock
