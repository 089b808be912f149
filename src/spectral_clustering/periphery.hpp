#pragma once

#include "graph/components.hpp"
#include "rowflock/spectral.hpp"

// The periphery of a graph is where a random walk stays confined: strays, hanging cliques, dangling
// paths and rare groups. Each such part is cheap to cut off, and so claims an eigenvector.
// Everything here is collective.

namespace rowflock::spectral_clustering {

/// For each own vertex: 0 in the core, 1 on the periphery, or `only_small` if it is on the
/// periphery only because its whole cluster is small, although a short walk gets as far there as
/// elsewhere.
using VertexSet = Buffer<Label>;
constexpr Label only_small = 2;

/// Whether any of the columns is concentrated enough to lie on the periphery. That is
/// far quicker to tell than the periphery is to find.
bool has_concentrated_vector(const LocalGraph& graph, const Matrix<double>& vectors);

/// `clusters` are those of the whole graph.
VertexSet find_periphery(const LocalGraph& graph, const Buffer<Label>& clusters,
                         const SpectralOptions& options);

/// Whether any of k vectors or k clusters lies mostly on the set.
bool holds_vector_or_cluster(const Comm& comm, const VertexSet& set, const Matrix<double>& vectors,
                             const Buffer<Label>& labels);

/// A connected part of the periphery that could be a cluster.
struct RareGroup {
  /// Its number of edges over one more than the number that leave it; infinite if it is separate
  /// and not tiny.
  double cohesion;
  bool is_only_small;
};

struct RareGroups {
  /// The strongest claim first.
  std::vector<RareGroup> groups;
  /// Each own vertex's place among them, or −1.
  Buffer<Label> group_of;
};

/// Groups that touch are kept apart if they lie in different `clusters` of the whole graph.
/// `only_separate` takes just those that are not tiny, and are tied to the rest by less than an
/// edge.
RareGroups find_rare_groups(const LocalGraph& graph, const VertexSet& periphery,
                            Buffer<Label> clusters, Label most, bool only_separate);

}  // namespace rowflock::spectral_clustering
