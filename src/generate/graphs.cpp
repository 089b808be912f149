#include <cmath>

#include "comm/comm.hpp"
#include "core/random.hpp"
#include "rowflock/generate.hpp"

namespace rowflock {
namespace {

/// `describe(vertex, edges)` appends edges to lower vertices, and returns the vertex's label.
template <class Describe>
LabelledGraph build(MPI_Comm caller, Index n, Describe describe) {
  const Comm comm(caller);
  const Range mine = even_share(n, comm.rank(), comm.size());
  Buffer<Edge> edges;
  Buffer<Label> labels;
  comm.agree([&] {
    labels.reserve(mine.size());
    for (Index v = mine.begin; v < mine.end; ++v) labels.push_back(describe(v, edges));
  });
  return {graph_from_edges(caller, n, std::move(edges)), std::move(labels)};
}

/// Calls `hit(i)` for each i below `count` with the given chance, in time for the hits alone.
template <class Hit>
void bernoulli_hits(Index count, double chance, Random draws, Hit hit) {
  if (chance <= 0) return;
  const double log_miss = std::log1p(-std::min(chance, 1.0));
  double position = -1;
  for (Index draw = 0;; ++draw) {
    position += 1 + std::floor(std::log(draws.uniform(draw)) / log_miss);
    if (position >= static_cast<double>(count)) return;
    hit(static_cast<Index>(position));
  }
}

}  // namespace

LabelledGraph make_block_model(MPI_Comm comm, const BlockModelOptions& options) {
  const Label k = options.n_clusters;
  if (k < 1 || k > options.n) refuse("k must lie between 1 and n = {}, not {}", options.n, k);
  if (!(options.degree >= 0 && options.mixing >= 0 && options.mixing <= 1)) {
    refuse("the degree must not be negative, and the mixing must lie between 0 and 1");
  }
  const double block_size = static_cast<double>(options.n) / k;
  const double inside = options.degree * (1 - options.mixing) / std::max(1.0, block_size - 1);
  const double outside = k > 1 ? options.degree * options.mixing / (block_size * (k - 1)) : 0;
  return build(comm, options.n, [&](Index v, Buffer<Edge>& edges) {
    const Random draws = Random(options.seed).stream(v);
    bernoulli_hits(v / k, inside, draws.stream(0),
                   [&](Index i) { edges.push_back({v, i * k + v % k, 1}); });
    bernoulli_hits(v, outside, draws.stream(1), [&](Index u) {
      if (u % k != v % k) edges.push_back({v, u, 1});
    });
    return static_cast<Label>(v % k);
  });
}

LabelledGraph make_grid(MPI_Comm comm, Index n, std::optional<Index> width) {
  if (n < 1 || width.value_or(1) < 1) refuse("n and the width must be at least 1");
  const Index across = width.value_or(std::max<Index>(1, std::llround(std::sqrt(n / 2))));
  const Index down = ceil_div(n, across);
  return build(comm, n, [&](Index v, Buffer<Edge>& edges) {
    if (v % across > 0) edges.push_back({v, v - 1, 1});
    if (v >= across) edges.push_back({v, v - across, 1});
    const bool first_half = down >= across ? v / across < down / 2 : v % across < across / 2;
    return first_half ? 0 : 1;
  });
}

}  // namespace rowflock
