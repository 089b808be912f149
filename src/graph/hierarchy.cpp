#include "graph/hierarchy.hpp"

#include "graph/ordering.hpp"

namespace rowflock {
namespace {

/// A level saves work if it has under half the edges of the one before, or if so few hardly count.
constexpr Index negligible_entries = 20'000;
/// With fewer rows than this, a rank spends more on messages than on arithmetic.
constexpr Index fewest_rows_for_a_rank = 1000;
/// The borders between ranks hold coarsening up if a level keeps this part of the vertices, and has
/// so many ghosts for each that it keeps.
constexpr double slow = 0.55;
constexpr double many_ghosts = 0.2;
/// Merging ranks must leave each with well under its part of the finest level.
constexpr Index merge_margin = 4;

/// Each rank's `count` rows go to the last rank, up to itself, that is a multiple of `stride`.
Exchange hand_over(const Comm& comm, int stride, Index count) {
  std::vector<Index> counts(comm.size(), 0);
  counts[comm.rank() / stride * stride] = count;
  return {comm, counts};
}

template <class T>
Buffer<T> sent(const Exchange& exchange, const Buffer<T>& values) {
  Buffer<T> arrivals(exchange.n_received());
  exchange.send(values.data(), arrivals.data());
  return arrivals;
}

}  // namespace

void Hierarchy::Level::sum_up(const double* fine, Index width, Buffer<double>& coarse) const {
  Buffer<double>& sums = handover ? handed : coarse;
  sums.assign((handover ? handover->n_sent() : graph.rows()) * width, 0.0);
  with_width(width, [&](auto w) {
    for (Index v = 0; v < std::ssize(parents); ++v) {
      for (Index j = 0; j < w; ++j) sums[parents[v] * w + j] += fine[v * w + j];
    }
  });
  if (!handover) return;
  coarse.resize(graph.rows() * width);
  handover->send(sums.data(), coarse.data(), width);
}

void Hierarchy::Level::add_down(const double* coarse, Index width, double factor,
                                double* fine) const {
  if (handover) {
    handed.resize(handover->n_sent() * width);
    handover->reply(coarse, handed.data(), width);
    coarse = handed.data();
  }
  with_width(width, [&](auto w) {
    for (Index v = 0; v < std::ssize(parents); ++v) {
      for (Index j = 0; j < w; ++j) fine[v * w + j] += factor * coarse[parents[v] * w + j];
    }
  });
}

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

Buffer<Index> Hierarchy::ancestors(Index fine, Index coarse) const {
  const Range mine = levels_[coarse].graph.halo.mine();
  Buffer<Index> numbers(mine.size());
  std::ranges::iota(numbers, mine.begin);
  for (; coarse > fine; --coarse) {
    const Level& level = levels_[coarse];
    if (level.handover) {
      Buffer<Index> returned(level.handover->n_sent());
      level.handover->reply(numbers.data(), returned.data());
      numbers = std::move(returned);
    }
    numbers = take_rows(numbers.data(), 1, level.parents).values;
  }
  return numbers;
}

bool Hierarchy::add_level(Grouping aggregates, bool only_if_sparser) {
  const LocalGraph& fine = coarsest();
  const Comm& comm = fine.comm();
  Graph coarse = contract(fine, aggregates);
  const Index vertices = comm.sum(aggregates.count);
  // Above the finest level even a slow step pays, since it leads to a direct solution.
  const bool is_sparser = depth() > 1 || 2 * comm.sum(std::ssize(coarse.neighbors)) <
                                             fine.total_entries() + negligible_entries;
  const int stride = next_stride(vertices);
  // On fewer ranks, coarsening can go on across what were their borders.
  const bool has_stalled =
      ratio(vertices, fine.total_rows()) >= stalled && stride == levels_.back().stride;
  if (only_if_sparser && (!is_sparser || has_stalled)) return false;

  std::optional<Exchange> handover;
  if (stride > levels_.back().stride) {
    handover = hand_over(comm, stride, aggregates.count);
    const Exchange for_entries = hand_over(comm, stride, std::ssize(coarse.neighbors));
    coarse = {row_offsets(sent(*handover, row_lengths(coarse.offsets))),
              sent(for_entries, coarse.neighbors), sent(for_entries, coarse.weights)};
  }
  levels_.push_back(
      {{comm, std::move(coarse)}, stride, std::move(aggregates.of), std::move(handover)});
  levels_.back().graph.sort_rows();
  return true;
}

int Hierarchy::next_stride(Index vertices) const {
  const LocalGraph& fine = coarsest();
  const int ranks = fine.comm().size();
  // Aggregates end at a rank's border, so coarsening would stall if the borders stayed.
  int stride = levels_.back().stride;
  while (stride < ranks && vertices < fewest_rows_for_a_rank * ceil_div(ranks, stride)) stride *= 2;
  const Index ghosts = fine.comm().sum(fine.halo.n_local() - fine.rows());
  const bool is_held_up =
      ratio(vertices, fine.total_rows()) > slow && ratio(ghosts, vertices) > many_ghosts;
  for (int merges = 0; merges < 2 && is_held_up && stride < ranks &&
                       merge_margin * stride * vertices < graph().total_rows();
       ++merges)
    stride *= 2;
  return stride;
}

}  // namespace rowflock
