#pragma once

#include <utility>

#include "core/counting_sort.hpp"
#include "core/row_sums.hpp"
#include "graph/aggregate.hpp"
#include "graph/local_graph.hpp"

namespace rowflock {

/// Groups as the vertices of a coarser graph. Everything is collective.
struct Aggregates {
  /// The group of each own vertex and ghost, in the halo's local numbers.
  Buffer<Local> parents;
  Halo halo;

  /// `numbers` holds each own vertex's group, and those lie on the ranks as `layout` says.
  Aggregates(const LocalGraph& graph, const Buffer<Index>& numbers, Partition layout)
      : halo(graph.comm(), std::move(layout), graph.halo.extended(numbers), parents) {}

  /// Sums rows of `width` values over each group.
  void sum_up(std::span<const double> fine, Index width, Buffer<double>& coarse) const;
  /// Adds `factor` times each group's row to the rows of its members. The rows of `coarse` beyond
  /// the own ones are overwritten.
  void add_down(Buffer<double>& coarse, Index width, double factor, std::span<double> fine) const;

  /// The value of its group for each own vertex and ghost.
  template <class T>
  Buffer<T> project(const Buffer<T>& coarse) const {
    return take_rows(halo.extended(coarse).data(), 1, parents).values;
  }
};

/// Numbers the groups in the order of their leaders. Returns each own vertex's number, and how many
/// groups this rank's vertices lead. Collective.
std::pair<Buffer<Index>, Index> number_groups(const LocalGraph& graph, Leaders leaders);

/// Adds up the edges between the groups that the first `n_own` vertices of a graph make up.
template <class AnyGraph>
class GroupEdges {
 public:
  /// `group_of` also covers any further vertices.
  GroupEdges(const AnyGraph& graph, Index n_own, std::span<const Local> group_of, Index n_groups)
      : graph_(graph),
        group_of_(group_of),
        members_(n_own),
        starts_(counting_sort(
            n_own, n_groups, [&](Index v) { return group_of[v]; },
            [&](Index v, Index position) { members_[position] = static_cast<Local>(v); })),
        sums_(n_groups) {}

  /// Calls `visit(other group, weight)`.
  template <class Visit>
  void for_each_edge(Index group, Visit visit) {
    for (Index i = starts_[group]; i < starts_[group + 1]; ++i)
      graph_.for_each_edge(members_[i],
                           [&](Local u, double weight) { sums_.add(group_of_[u], weight); });
    sums_.drain([&](Local other, double weight) {
      if (other != group) visit(other, weight);
    });
  }

 private:
  const AnyGraph& graph_;
  std::span<const Local> group_of_;
  Buffer<Local> members_;
  Buffer<Index> starts_;
  RowSums sums_;
};

/// The graph of the groups; weights between two groups add. Collective.
Graph contract(const LocalGraph& graph, const Aggregates& groups);

}  // namespace rowflock
