#include <cmath>
#include <map>

#include "comm/exchange.hpp"
#include "comm/sums.hpp"
#include "core/random.hpp"
#include "score/labels.hpp"

namespace rowflock {
namespace {

struct Grouping {
  /// Of rows in one group.
  double pairs;
  double entropy;
};

/// Groups the rows by `key(row)`. No rank needs to hold all groups.
template <class Key>
Grouping group_by(const Comm& comm, Index n_rows, Key key) {
  using Name = std::pair<Index, Index>;
  std::map<Name, Index> sizes;
  for (Index row = 0; row < n_rows; ++row) ++sizes[key(row)];
  const Buffer<std::pair<Name, Index>> parts(sizes.begin(), sizes.end());
  sizes.clear();
  const auto home = [&](const auto& part) {
    return Random(part.first.first).below(part.first.second, comm.size());
  };
  for (const auto& [name, size] : route(comm, parts, home)) sizes[name] += size;

  const auto n = static_cast<double>(comm.sum(n_rows));
  std::vector<double> pairs;
  std::vector<double> entropies;
  for (const auto& entry : sizes) {
    const auto size = static_cast<double>(entry.second);
    pairs.push_back(size * (size - 1) / 2);
    entropies.push_back(-size / n * std::log(size / n));
  }
  return {sum_all(comm, pairs), sum_all(comm, entropies)};
}

}  // namespace

Agreement compare_labels(MPI_Comm caller, std::span<const Index> labels,
                         std::span<const Index> truth) {
  const Comm comm(caller);
  score::check_count(comm, labels, std::ssize(truth));
  const std::vector<Local> kept = score::labelled_rows(comm, labels);
  const Index rows = std::ssize(kept);
  const Grouping ours =
      group_by(comm, rows, [&](Index i) { return std::pair(labels[kept[i]], Index{0}); });
  const Grouping theirs =
      group_by(comm, rows, [&](Index i) { return std::pair(truth[kept[i]], Index{0}); });
  const Grouping both =
      group_by(comm, rows, [&](Index i) { return std::pair(labels[kept[i]], truth[kept[i]]); });
  if (both.pairs == ours.pairs && both.pairs == theirs.pairs) return {1, 1};

  const auto n = static_cast<double>(comm.sum(rows));
  const double by_chance = ours.pairs * theirs.pairs / (n * (n - 1) / 2);
  const double information = std::max(0.0, ours.entropy + theirs.entropy - both.entropy);
  return {(both.pairs - by_chance) / ((ours.pairs + theirs.pairs) / 2 - by_chance),
          2 * information / (ours.entropy + theirs.entropy)};
}

}  // namespace rowflock
