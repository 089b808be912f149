#include "eigen/tiles.hpp"

#include "core/rows.hpp"

namespace rowflock::eigen {
namespace {

/// A tile's part of the two vectors takes under 400 kB, which a core's own cache holds.
constexpr Index tile_rows = 16384;
constexpr Index tile_columns = Index{1} << 15;
/// Entries of one row wait for each other, so this many stretches of a tile take turns.
constexpr Index stretches = 4;

}  // namespace

Tiles::Tiles(const LocalGraph& graph, bool has_equal_weights)
    : rows_(graph.rows()),
      tiles_across_(ceil_div(graph.halo.n_local(), tile_columns)),
      starts_{0},
      entries_(graph.targets.size()),
      weights_(graph.weights.begin(), has_equal_weights && !entries_.empty()
                                          ? graph.weights.begin() + 1
                                          : graph.weights.end()) {
  std::vector<Index> next;
  for_each_piece({0, rows_}, tile_rows, [&](Range rows) {
    next.assign(tiles_across_, 0);
    for (Index e = graph.offsets[rows.begin]; e < graph.offsets[rows.end]; ++e)
      ++next[graph.targets[e] / tile_columns];
    for (Index& place : next) {
      const Index count = std::exchange(place, starts_.back());
      starts_.push_back(place + count);
    }
    for (Index v = rows.begin; v < rows.end; ++v) {
      graph.for_each_edge(v, [&](Local u, double weight) {
        const Index place = next[u / tile_columns]++;
        entries_[place] = {static_cast<std::uint16_t>(v - rows.begin),
                           static_cast<std::uint16_t>(u % tile_columns)};
        if (!has_equal_weights) weights_[place] = weight;
      });
    }
  });
}

void Tiles::multiply(const double* diagonal, const double* x, double* out) const {
  const auto add_up = [&](double factor, auto weight_of) {
    const Index* tile = starts_.data();
    for_each_piece({0, rows_}, tile_rows, [&](Range rows) {
      double* const sums = out + rows.begin;
      std::fill_n(sums, rows.size(), 0.0);
      for (Index across = 0; across < tiles_across_; ++across, ++tile) {
        const double* const values = x + across * tile_columns;
        const auto add = [&](Index e) {
          sums[entries_[e].row] += weight_of(e) * values[entries_[e].column];
        };
        const Index length = (tile[1] - tile[0]) / stretches;
        for (Index e = tile[0]; e < tile[0] + length; ++e) {
          for (Index i = 0; i < stretches; ++i) add(e + i * length);
        }
        for (Index e = tile[0] + stretches * length; e < tile[1]; ++e) add(e);
      }
      for (Index v = rows.begin; v < rows.end; ++v) out[v] = diagonal[v] * x[v] - factor * out[v];
    });
  };
  if (weights_.size() == 1) return add_up(weights_[0], [](Index /*entry*/) { return 1.0; });
  add_up(1, [&](Index e) { return weights_[e]; });
}

}  // namespace rowflock::eigen
