#pragma once

#include "graph/components.hpp"

// The periphery of a graph is where a random walk stays confined: strays, hanging cliques, dangling
// paths and rare groups. Each such part is cheap to cut off, and so claims an eigenvector.
// Everything here is collective.

namespace rowflock {

/// For each own vertex, 1 if it belongs to a set, and else 0.
using VertexSet = Buffer<Label>;

/// Whether any of the columns is concentrated enough to lie on the periphery. That is
/// far quicker to tell than the periphery is to find.
bool has_concentrated_vector(const LocalGraph& graph, const Matrix<double>& vectors);

/// With `whole_components`, the walk has no end, so that only small components confine it.
VertexSet find_periphery(const LocalGraph& graph, const Components& components,
                         bool whole_components);

/// Whether any of k vectors or k clusters lies mostly on the set.
bool takes_a_place(const Comm& comm, const VertexSet& set, const Matrix<double>& vectors,
                   const Buffer<Label>& labels);

/// The connected parts of the periphery that could be clusters, the most cohesive first.
struct RareGroups {
  /// For each, its number of edges over one more than the number that leave it; infinite if it is
  /// separate and not tiny.
  std::vector<double> cohesions;
  /// Each own vertex's place among them, or −1.
  Buffer<Label> places;
};

/// Groups that touch are kept apart if they lie in different `clusters` of the whole graph.
/// `only_separate` takes just those that are not tiny, and are tied to the rest by less than an
/// edge.
RareGroups find_rare_groups(const LocalGraph& graph, const VertexSet& periphery,
                            Buffer<Label> clusters, Label most, bool only_separate);

}  // namespace rowflock
