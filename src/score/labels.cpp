#include "score/labels.hpp"

#include <map>

#include "comm/sort.hpp"
#include "core/check.hpp"

namespace rowflock::score {

void check_count(const Comm& comm, std::span<const Index> labels, Index n_rows) {
  if (comm.any(std::ssize(labels) != n_rows))
    refuse("a rank's labels are not one for each of its rows");
  if (comm.sum(n_rows) == 0) refuse("there are no labels");
}

std::vector<Local> labelled_rows(const Comm& comm, std::span<const Index> labels) {
  std::vector<Local> rows;
  for (Local row = 0; row < std::ssize(labels); ++row) {
    if (labels[row] != unlabelled) rows.push_back(row);
  }
  if (comm.sum(std::ssize(rows)) == 0) refuse("no row has a label other than {}", unlabelled);
  return rows;
}

std::pair<Buffer<Label>, Label> compact(const Comm& comm, std::span<const Index> labels) {
  std::map<Index, Label> numbers;
  for (const Index label : labels) numbers.try_emplace(label);
  Buffer<Index> distinct;
  for (const auto& entry : numbers) distinct.push_back(entry.first);
  const auto order = order_keys(comm, distinct);
  const auto k = narrow<Label>(comm.sum(std::ssize(order.sorted)), "the number of clusters");
  for (std::size_t i = 0; i < distinct.size(); ++i)
    numbers[distinct[i]] = static_cast<Label>(order.positions[i]);
  Buffer<Label> compacted(labels.size());
  std::ranges::transform(labels, compacted.begin(), [&](Index label) { return numbers[label]; });
  return {std::move(compacted), k};
}

}  // namespace rowflock::score
