#include "spectral_clustering/periphery.hpp"

#include <array>
#include <cmath>

#include "comm/sums.hpp"
#include "eigen/walks.hpp"

namespace rowflock::spectral_clustering {
namespace {

/// A small clique holds only a short walk, and it takes a long one to tell a path from a mesh.
constexpr std::array walk_steps{4, 12, 40};
/// A vertex is on the periphery if the median one reaches this many times as far.
constexpr double confined = 28;
/// By chance, stretches of a long path pass that test. What the periphery cuts off from the rest
/// joins it at this lower ratio.
constexpr double confined_if_cut_off = 5;
/// With less cohesion than this, a group could never displace a split.
constexpr double least_cohesion = 4;
/// With this much, one that is separate displaces any false split, and is a cluster where k is
/// free.
constexpr double full_cohesion = 100;
/// A path is as easily cut anywhere as at its root, which fewer edges than this at a vertex give
/// away.
constexpr double cohesive_degree = 4;

/// What a connected set of vertices adds up to.
struct Totals {
  double vertices = 0;
  /// Both ends of each are counted.
  double edges = 0;
  double volume = 0;
  /// The weight of the edges that leave it.
  double cut = 0;
  double confinement = 0;

  double mean_weight() const { return edges > 0 ? volume / edges : 0; }
  bool is_separate() const { return cut < mean_weight() / 2; }

  friend Totals operator+(const Totals& a, const Totals& b) {
    return {a.vertices + b.vertices, a.edges + b.edges, a.volume + b.volume, a.cut + b.cut,
            a.confinement + b.confinement};
  }
};

/// The parts into which the borders between some regions cut the graph.
struct Parts {
  Components components;
  /// Of each own vertex's part.
  Buffer<Totals> totals;
};

Parts cut_along(const LocalGraph& graph, const Buffer<Label>& regions,
                std::span<const double> confinement) {
  const Buffer<Label> all = graph.halo.extended(regions);
  Parts parts{find_components(graph.with_edges([&](Index v, Local u, double /*weight*/) {
                return all[v] == all[u];
              }),
                              0),
              Buffer<Totals>(graph.rows())};
  for (Index v = 0; v < graph.rows(); ++v) {
    Totals own{1, static_cast<double>(graph.count_edges(v)), 0, 0,
               confinement.empty() ? 0 : confinement[v]};
    graph.for_each_edge(v, [&](Local u, double weight) {
      own.volume += weight;
      own.cut += all[v] != all[u] ? weight : 0;
    });
    parts.totals[v] = own;
  }
  parts.totals = reduce_over(graph.halo, parts.components, parts.totals, std::plus());
  return parts;
}

Buffer<double> edge_counts(const LocalGraph& graph) {
  Buffer<double> counts(graph.rows());
  for (Index v = 0; v < graph.rows(); ++v) counts[v] = static_cast<double>(graph.count_edges(v));
  return counts;
}

double mean_edge_count(const LocalGraph& graph) {
  return ratio(std::max<Index>(1, graph.total_entries()), graph.total_rows());
}

}  // namespace

bool has_concentrated_vector(const LocalGraph& graph, const Matrix<double>& vectors) {
  // The inverse of Σu⁴/c² is the sum of the squared edge counts c over the vertices that u covers.
  std::vector<double> sums(vectors.cols, 0.0);
  for (Index v = 0; v < graph.rows(); ++v) {
    const double edges = std::max(0.1, static_cast<double>(graph.count_edges(v)));
    for (Index j = 0; j < vectors.cols; ++j)
      sums[j] += std::pow(vectors(v, j) * vectors(v, j) / edges, 2);
  }
  graph.comm().allreduce(sums);
  const double whole =
      static_cast<double>(graph.total_rows()) * std::pow(mean_edge_count(graph), 2);
  return std::ranges::max(sums) * whole > confined_if_cut_off;
}

VertexSet find_periphery(const LocalGraph& graph, const Buffer<Label>& clusters,
                         const SpectralOptions& options) {
  // A caller who names the operator gets the eigenvectors of each component as it is.
  const bool only_components =
      options.regularization || options.laplacian == Laplacian::unnormalized;
  const Buffer<double> edges = edge_counts(graph);
  // Paths may hold most of the vertices, and still say nothing of what is usual.
  Buffer<double> branches(graph.rows());
  for (Index v = 0; v < graph.rows(); ++v) branches[v] = edges[v] > 2 ? 1 : 0;
  if (sum_all(graph.comm(), branches) == 0) std::ranges::fill(branches, 1);
  // How many times as far the median vertex reaches, at the time when that is most.
  Buffer<double> confinement(graph.rows(), 0.0);
  double median = 0;
  const auto compare = [&](const Buffer<double>& reach) {
    median = weighted_median(graph.comm(), reach, branches);
    for (Index v = 0; v < graph.rows(); ++v)
      confinement[v] = std::max(confinement[v], median / (reach[v] + 1));
  };
  if (!only_components) {
    const eigen::LaplacianRows level(graph);
    eigen::Walks walks(level);
    const double usual = mean_edge_count(graph);
    for (const int steps : walk_steps) {
      Buffer<double> reach = walks.reach_after(steps);
      // A walk gets far along a path, which few edges at each vertex give away.
      for (Index v = 0; v < graph.rows(); ++v) reach[v] *= edges[v] / usual;
      compare(reach);
    }
  }
  VertexSet periphery(graph.rows());
  for (Index v = 0; v < graph.rows(); ++v) periphery[v] = confinement[v] > confined ? 1 : 0;

  const Buffer<Totals> totals =
      only_components ? Buffer<Totals>() : cut_along(graph, periphery, confinement).totals;
  for (Index v = 0; v < std::ssize(totals); ++v) {
    const Totals& part = totals[v];
    if (confined * (part.edges + 1) < median ||
        (part.cut > 0 && !part.is_separate() &&
         part.confinement > confined_if_cut_off * part.vertices))
      periphery[v] = 1;
  }
  // Where k is free, a small cluster takes no place from any other.
  if (!options.n_clusters && !only_components) return periphery;
  // The longest walk that matters fills the connected part of its cluster.
  const Buffer<Totals> filled =
      cut_along(graph, only_components ? Buffer<Label>(graph.rows(), 0) : clusters, {}).totals;
  Buffer<double> reach(graph.rows());
  std::ranges::transform(filled, reach.begin(), &Totals::edges);
  compare(reach);
  for (Index v = 0; v < graph.rows(); ++v) {
    if (periphery[v] == 0 && confinement[v] > confined)
      periphery[v] = only_components ? 1 : only_small;
  }
  return periphery;
}

bool holds_vector_or_cluster(const Comm& comm, const VertexSet& set, const Matrix<double>& vectors,
                             const Buffer<Label>& labels) {
  // For each vector, and then each cluster: how much more of it lies on the set than off it.
  std::vector<double> excess(2 * vectors.cols, 0.0);
  for (Index v = 0; v < vectors.rows; ++v) {
    const double sign = set[v] != 0 ? 1 : -1;
    for (Index j = 0; j < vectors.cols; ++j) excess[j] += sign * vectors(v, j) * vectors(v, j);
    excess[vectors.cols + labels[v]] += sign;
  }
  comm.allreduce(excess);
  return std::ranges::max(excess) > 0;
}

RareGroups find_rare_groups(const LocalGraph& graph, const VertexSet& periphery,
                            Buffer<Label> clusters, Label most, bool only_separate) {
  for (Index v = 0; v < graph.rows(); ++v) clusters[v] = periphery[v] != 0 ? clusters[v] : -1;
  Buffer<double> is_confined(graph.rows());
  for (Index v = 0; v < graph.rows(); ++v) is_confined[v] = periphery[v] == only_small ? 0 : 1;
  Parts parts = cut_along(graph, clusters, is_confined);
  struct Group {
    Totals totals;
    Index root;
  };
  const auto cohesion = [&](const Totals& part) {
    return part.volume / (part.cut + part.mean_weight()) *
           std::min(1.0, part.edges / part.vertices / cohesive_degree);
  };
  const auto is_beyond_doubt = [&](const Totals& part) {
    return part.is_separate() && cohesion(part) > full_cohesion;
  };
  const auto is_only_small = [](const Totals& part) {
    return 2 * part.confinement < part.vertices;
  };
  std::vector<Group> groups;
  for (Index v = 0; v < graph.rows(); ++v) {
    if (periphery[v] == 0 || parts.components.root_sizes[v] == 0) continue;
    const Totals& part = parts.totals[v];
    if (only_separate ? is_beyond_doubt(part) : cohesion(part) > least_cohesion)
      groups.push_back({parts.totals[v], graph.halo.global(v)});
  }
  groups = graph.comm().highest(std::move(groups), most, [&](const Group& g) {
    return std::pair(is_only_small(g.totals), cohesion(g.totals));
  });
  RareGroups rare;
  for (const Group& group : groups) {
    parts.components.largest.push_back({group.root, static_cast<Index>(group.totals.vertices)});
    rare.groups.push_back({is_beyond_doubt(group.totals) ? INFINITY : cohesion(group.totals),
                           is_only_small(group.totals)});
  }
  rare.group_of = parts.components.places();
  return rare;
}

}  // namespace rowflock::spectral_clustering
