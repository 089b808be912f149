#include "cut/divide.hpp"

#include "cut/improve.hpp"
#include "cut/levels.hpp"
#include "cut/pieces.hpp"
#include "graph/coarsen.hpp"

namespace rowflock::cut {
namespace {

/// A part needs so many vertices of a coarse level to get its weight and its shape about right.
constexpr Index fewest_vertices = 12;

/// The graph among the vertices of one side, and their numbers in the whole.
std::pair<SmallGraph, Buffer<Local>> side_of(const SmallGraph& graph, const Sides& sides,
                                             Label side) {
  Buffer<Local> members;
  Buffer<Local> places(graph.size());
  for (Local v = 0; v < graph.size(); ++v) {
    places[v] = static_cast<Local>(members.size());
    if (sides[v] == side) members.push_back(v);
  }
  SmallGraph half;
  for (const Local v : members) {
    graph.for_each_edge(v, [&](Local u, double weight) {
      if (sides[u] != side) return;
      half.targets.push_back(places[u]);
      half.weights.push_back(weight);
    });
    half.end_row(graph.vertex_weights[v]);
  }
  return {std::move(half), std::move(members)};
}

std::array<Range, 2> halves(Range parts) {
  const Index middle = parts.begin + (parts.size() + 1) / 2;
  return {Range{parts.begin, middle}, Range{middle, parts.end}};
}

/// Labels the vertices with the first part of each range that `depth` rounds of halving leave.
Buffer<Label> halve(const SmallGraph& graph, Range parts, int depth, double limit, Random random) {
  Buffer<Label> labels(graph.size(), static_cast<Label>(parts.begin));
  if (depth == 0 || parts.size() == 1 || graph.size() == 0) return labels;
  const std::array<Range, 2> ranges = halves(parts);
  const double mean = graph.total_weight() / static_cast<double>(parts.size());
  // Each halving that is still to come gets an equal part of the slack.
  const double allowed = mean + std::max(0.0, limit - mean) / std::log2(parts.size());
  const Sides sides = split(graph,
                            {allowed * static_cast<double>(ranges[0].size()),
                             allowed * static_cast<double>(ranges[1].size())},
                            random);
  for (const Label side : {0, 1}) {
    const auto [half, members] = side_of(graph, sides, side);
    const Buffer<Label> found =
        halve(half, ranges[side], depth - 1, limit, random.stream(-1 - side));
    for (Local i = 0; i < half.size(); ++i) labels[members[i]] = found[i];
  }
  return labels;
}

void record_halves(std::vector<Label>& spans, Range parts, int depth) {
  spans[parts.begin] = static_cast<Label>(parts.size());
  if (depth == 0 || parts.size() == 1) return;
  for (const Range half : halves(parts)) record_halves(spans, half, depth - 1);
}

}  // namespace

void Division::descend(const LocalGraph& graph, bool is_finest) {
  const Index k = std::ssize(spans_);
  const Index existing = k - std::ranges::count(spans_, 0);
  const auto has_room = [&](int depth) {
    return is_finest || std::min(existing << depth, k) * fewest_vertices <= graph.total_rows();
  };
  const Label widest = std::ranges::max(spans_);
  for (depth_ = 0; widest > Index{1} << depth_ && has_room(depth_ + 1);) ++depth_;
  ranges_.clear();
  for (Label part = 0; depth_ > 0 && part < k; ++part) {
    if (spans_[part] > 1) ranges_.push_back({part, part + spans_[part]});
  }
  for (const Range range : ranges_) record_halves(spans_, range, depth_);
}

std::vector<Buffer<Label>> Division::start(const LocalGraph& graph, const Buffer<double>& weights,
                                           bool is_finest, Index count, Random random) {
  const Comm& comm = graph.comm();
  descend(graph, is_finest);
  const SmallGraph small = as_small(graph, weights);
  Buffer<Label> all;
  comm.agree([&] {
    const Range mine = even_share(count, comm.rank(), comm.size());
    for (Index number = mine.begin; number < mine.end; ++number)
      all.append_range(
          halve(small, {0, std::ssize(spans_)}, depth_, limit_, random.stream(number)));
  });
  all = comm.concatenate(all);
  std::vector<Buffer<Label>> divisions(count);
  for (Index number = 0; number < count; ++number) {
    for (Index v = 0; v < graph.halo.n_local(); ++v)
      divisions[number].push_back(all[number * small.size() + graph.halo.global(v)]);
  }
  return divisions;
}

void Division::divide(Parts& parts, Random random) const {
  if (ranges_.empty()) return;
  Pieces pieces;
  std::vector<Label> piece_of(parts.count(), -1);
  for (const Range range : ranges_) piece_of[range.begin] = pieces.count++;
  for (Local v = 0; v < parts.graph.rows(); ++v) {
    if (piece_of[parts.labels[v]] < 0) continue;
    pieces.members.push_back(v);
    pieces.piece_of.push_back(piece_of[parts.labels[v]]);
  }
  relabel_pieces(parts, pieces, [&](Label piece, SmallGraph& graph, Buffer<Label>& labels) {
    labels = halve(graph, ranges_[piece], depth_, limit_, random.stream(piece));
  });
}

}  // namespace rowflock::cut
