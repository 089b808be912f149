#include "graph/renumbering.hpp"

#include <utility>

#include "core/counting_sort.hpp"

namespace rowflock {

Renumbering::Renumbering(const Comm& comm, Buffer<Index> numbers, std::optional<Partition> layout)
    : comm_(comm),
      numbers_(std::move(numbers)),
      layout_(layout ? *std::move(layout)
                     : Partition::even(
                           comm.sum(std::ssize(numbers_) - std::ranges::count(numbers_, -1)),
                           comm.size())),
      exchange_(sort_by_rank()) {
  const Buffer<Index> arrivals =
      exchange_.deliver(take_rows(numbers_.data(), 1, kept_).values.data());
  places_.reserve(arrivals.size());
  for (const Index number : arrivals)
    places_.push_back(static_cast<Local>(number - layout_.of(comm.rank()).begin));
}

Exchange Renumbering::sort_by_rank() {
  kept_.resize(numbers_.size());
  Buffer<Index> starts = counting_sort(
      std::ssize(numbers_), comm_.size() + 1,
      [&](Index v) { return numbers_[v] < 0 ? comm_.size() : layout_.owner(numbers_[v]); },
      [&](Index v, Index position) { kept_[position] = static_cast<Local>(v); });
  starts.resize(comm_.size() + 1);
  kept_.resize(starts.back());
  return {comm_, row_lengths(starts)};
}

Renumbering Renumbering::inverse() const {
  const Partition old_layout = comm_.partition(std::ssize(numbers_));
  const auto old_numbers = iota<Index>(std::ssize(numbers_), old_layout.of(comm_.rank()).begin);
  return {comm_, forward(old_numbers), old_layout};
}

LocalGraph Renumbering::apply(const LocalGraph& graph,
                              const std::function<void()>& after_packing) const {
  const Buffer<Index> numbers = graph.halo.extended(numbers_);
  Buffer<Local> lengths(graph.rows(), 0);
  Buffer<Index> neighbors(graph.targets.size());
  Buffer<double> weights(graph.targets.size());
  std::vector<Index> counts(comm_.size(), 0);
  Index packed = 0;
  for (const Local v : kept_) {
    const Index start = packed;
    graph.for_each_edge(v, [&](Local target, double weight) {
      neighbors[packed] = numbers[target];
      weights[packed] = weight;
      packed += numbers[target] >= 0 ? 1 : 0;
    });
    lengths[v] = static_cast<Local>(packed - start);
    counts[layout_.owner(numbers[v])] += lengths[v];
  }
  after_packing();

  lengths = forward(lengths);
  Buffer<Index> offsets(lengths.size() + 1, 0);
  std::inclusive_scan(lengths.begin(), lengths.end(), offsets.begin() + 1, std::plus(), Index{0});
  const Exchange exchange(comm_, counts);
  const auto deliver = [&]<class T>(Buffer<T>& entries) {
    const Buffer<T> arrivals = exchange.deliver(entries.data());
    entries.clear();
    entries.resize(arrivals.size());
    const T* next = arrivals.data();
    for (const Local row : places_) {
      std::copy_n(next, lengths[row], entries.data() + offsets[row]);
      next += lengths[row];
    }
  };
  deliver(neighbors);
  deliver(weights);
  return {comm_, {std::move(offsets), std::move(neighbors), std::move(weights)}};
}

}  // namespace rowflock
