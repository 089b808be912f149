#include "cut/pieces.hpp"

#include <set>

#include "comm/sums.hpp"
#include "core/counting_sort.hpp"

namespace rowflock::cut {
namespace {

struct Row {
  Label piece;
  Label label;
  Index length;
  double weight;
};

/// The rank for each piece: the largest piece first, each to the rank that has least.
std::vector<int> deal_out(std::span<const Index> sizes, int ranks) {
  Buffer<Label> order = iota<Label>(std::ssize(sizes));
  std::ranges::stable_sort(order, std::greater(), [&](Label piece) { return sizes[piece]; });
  std::set<std::pair<Index, int>> loads;
  for (int rank = 0; rank < std::min<Index>(ranks, std::ssize(sizes)); ++rank)
    loads.emplace(0, rank);
  std::vector<int> holders(sizes.size());
  for (const Label piece : order) {
    const auto [load, rank] = loads.extract(loads.begin()).value();
    holders[piece] = rank;
    loads.emplace(load + sizes[piece], rank);
  }
  return holders;
}

/// The rows of this rank's pieces, and the way back to their owners.
class Gathered {
 public:
  Gathered(const Parts& parts, const Pieces& pieces)
      : comm_(parts.comm()),
        count_(pieces.count),
        n_fixed_(pieces.terminals.empty() ? 0 : n_terminals) {
    const LocalGraph& graph = parts.graph;
    std::vector<Index> next(pieces.count, 0);
    for (const Label piece : pieces.piece_of) ++next[piece];
    const std::vector<Index> sizes = totals_and_starts(comm_, next);
    const std::vector<int> holders = deal_out(sizes, comm_.size());

    // Members arrive in rank order, so their places in a piece are known here.
    struct Place {
      Label piece;
      Local number;
    };
    Buffer<Place> places(graph.halo.n_local(), {-1, 0});
    for (Index i = 0; i < std::ssize(pieces.members); ++i) {
      const Label piece = pieces.piece_of[i];
      places[pieces.members[i]] = {piece, static_cast<Local>(n_fixed_ + next[piece]++)};
    }
    graph.halo.update(places.data());
    sent_.resize(pieces.members.size());
    const Buffer<Index> starts = counting_sort(
        std::ssize(sent_), comm_.size(), [&](Index i) { return holders[pieces.piece_of[i]]; },
        [&](Index i, Index position) { sent_[position] = pieces.members[i]; });

    Buffer<Row> rows;
    Buffer<Local> targets;
    Buffer<double> weights;
    for (const Local v : sent_) {
      const Label piece = places[v].piece;
      const Index before = std::ssize(targets);
      std::array<double, 2> to_terminals{0, 0};
      const auto add = [&](Local target, double weight) {
        targets.push_back(target);
        weights.push_back(weight);
      };
      graph.for_each_edge(v, [&](Local u, double weight) {
        if (places[u].piece == piece) return add(places[u].number, weight);
        for (Local side = 0; side < n_fixed_; ++side)
          to_terminals[side] += parts.labels[u] == pieces.terminals[piece][side] ? weight : 0;
      });
      for (const Local side : {0, 1}) {
        if (to_terminals[side] > 0) add(side, to_terminals[side]);
      }
      rows.push_back({piece, parts.labels[v], std::ssize(targets) - before, parts.weights[v]});
    }
    std::vector<Index> entries(comm_.size(), 0);
    for (int rank = 0; rank < comm_.size(); ++rank) {
      for (Index i = starts[rank]; i < starts[rank + 1]; ++i) entries[rank] += rows[i].length;
    }
    exchange_.emplace(comm_, row_lengths(starts));
    const Exchange for_entries(comm_, entries);
    rows_ = exchange_->deliver(rows.data());
    targets_ = for_entries.deliver(targets.data());
    weights_ = for_entries.deliver(weights.data());
    offsets_.push_back(0);
    for (const Row& row : rows_) offsets_.push_back(offsets_.back() + row.length);
  }

  void relabel(const Relabel& work, Buffer<Label>& labels) {
    Buffer<Local> by_piece(rows_.size());
    const Buffer<Index> starts = counting_sort(
        std::ssize(rows_), count_, [&](Index i) { return rows_[i].piece; },
        [&](Index i, Index position) { by_piece[position] = static_cast<Local>(i); });
    Buffer<Label> answers(rows_.size());
    comm_.agree([&] {
      for (Label piece = 0; piece < count_; ++piece) {
        const auto members =
            std::span(by_piece).subspan(starts[piece], starts[piece + 1] - starts[piece]);
        if (members.empty()) continue;
        SmallGraph graph = graph_of(members);
        Buffer<Label> found(n_fixed_, 0);
        for (const Local i : members) found.push_back(rows_[i].label);
        work(piece, graph, found);
        for (Index i = 0; i < std::ssize(members); ++i) answers[members[i]] = found[n_fixed_ + i];
      }
    });
    Buffer<Label> returned(sent_.size());
    exchange_->reply(answers.data(), returned.data());
    for (Index i = 0; i < std::ssize(sent_); ++i) labels[sent_[i]] = returned[i];
  }

 private:
  SmallGraph graph_of(std::span<const Local> members) const {
    SmallGraph graph;
    for (Local side = 0; side < n_fixed_; ++side) {
      for (Local i = 0; i < std::ssize(members); ++i) {
        const Local row = members[i];
        // Such entries end a row.
        for (Index e = std::max(offsets_[row], offsets_[row + 1] - n_fixed_); e < offsets_[row + 1];
             ++e) {
          if (targets_[e] != side) continue;
          graph.targets.push_back(n_fixed_ + i);
          graph.weights.push_back(weights_[e]);
        }
      }
      graph.end_row(0);
    }
    for (const Local row : members) {
      graph.targets.append_range(std::span(targets_).subspan(offsets_[row], rows_[row].length));
      graph.weights.append_range(std::span(weights_).subspan(offsets_[row], rows_[row].length));
      graph.end_row(rows_[row].weight);
    }
    return graph;
  }

  const Comm& comm_;
  Label count_;
  Local n_fixed_;
  /// Own vertices, in the order in which they were sent.
  Buffer<Local> sent_;
  std::optional<Exchange> exchange_;
  Buffer<Row> rows_;
  Buffer<Index> offsets_;
  Buffer<Local> targets_;
  Buffer<double> weights_;
};

}  // namespace

void relabel_pieces(Parts& parts, const Pieces& pieces, const Relabel& relabel) {
  Gathered(parts, pieces).relabel(relabel, parts.labels);
  parts.graph.halo.update(parts.labels.data());
}

}  // namespace rowflock::cut
