#include "graph/renumbering.hpp"

#include <utility>

#include "core/counting_sort.hpp"

namespace rowflock {
namespace {

Partition even_layout(const Comm& comm, const Buffer<Index>& numbers) {
  const Index kept = std::ranges::count_if(numbers, [](Index number) { return number >= 0; });
  return Partition::even(comm.sum(kept), comm.size());
}

Buffer<Local> kept_by_rank(const Comm& comm, const Buffer<Index>& numbers) {
  const Partition layout = even_layout(comm, numbers);
  Buffer<Local> kept(numbers.size());
  const Buffer<Index> starts = counting_sort(
      std::ssize(numbers), comm.size() + 1,
      [&](Index v) { return numbers[v] < 0 ? comm.size() : layout.owner(numbers[v]); },
      [&](Index v, Index position) { kept[position] = static_cast<Local>(v); });
  kept.resize(starts[comm.size()]);
  return kept;
}

}  // namespace

Renumbering::Renumbering(const Comm& comm, Buffer<Index> numbers)
    : comm_(comm),
      numbers_(std::move(numbers)),
      kept_(kept_by_rank(comm, numbers_)),
      layout_(even_layout(comm, numbers_)),
      shuffle_(comm, std::ssize(kept_),
               [&](Index i) { return layout_.owner(numbers_[kept_[i]]); }) {
  Buffer<Index> sent(kept_.size());
  for (std::size_t i = 0; i < kept_.size(); ++i) sent[i] = numbers_[kept_[i]];
  const Index first = layout_.of(comm.rank()).begin;
  places_.reserve(shuffle_.n_received());
  for (const Index number : shuffle_.send(sent.data())) {
    places_.push_back(static_cast<Local>(number - first));
  }
}

LocalGraph Renumbering::apply(const LocalGraph& graph) const {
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

  lengths = forward(lengths);
  Buffer<Index> offsets(lengths.size() + 1, 0);
  std::inclusive_scan(lengths.begin(), lengths.end(), offsets.begin() + 1, std::plus(), Index{0});
  const Exchange exchange(comm_, counts);
  const auto deliver = [&]<class T>(Buffer<T>& entries) {
    Buffer<T> arrivals(exchange.n_received());
    exchange.send(entries.data(), arrivals.data());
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
  return {comm_, std::move(offsets), neighbors, std::move(weights)};
}

}  // namespace rowflock
