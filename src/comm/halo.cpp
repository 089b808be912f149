#include "comm/halo.hpp"

#include <utility>

#include "core/counting_sort.hpp"
#include "core/index_map.hpp"

namespace rowflock {

namespace {

// Both fill in `local`, and return the ghosts in ascending order.

Buffer<Index> number_by_hashing(Range mine, std::span<const Index> references,
                                Buffer<Local>& local) {
  IndexMap seen;
  for (std::size_t i = 0; i < references.size(); ++i) {
    const Index row = references[i];
    local[i] = mine.contains(row) ? static_cast<Local>(row - mine.begin) : ~seen.number(row);
  }
  Buffer<Index> ghosts;
  Buffer<Local> number(seen.keys().size());
  for (const Local ghost : radix_order(seen.keys())) {
    number[ghost] = static_cast<Local>(mine.size() + std::ssize(ghosts));
    ghosts.push_back(seen.keys()[ghost]);
  }
  for (Local& row : local) row = row < 0 ? number[~row] : row;
  return ghosts;
}

/// Several times faster, but takes a number for each of the `total` rows.
Buffer<Index> number_by_table(Range mine, Index total, std::span<const Index> references,
                              Buffer<Local>& local) {
  Buffer<Local> number(total, 0);
  for (const Index row : references) number[row] = 1;
  Buffer<Index> ghosts;
  for (Index row = 0; row < total; ++row) {
    if (mine.contains(row)) {
      number[row] = static_cast<Local>(row - mine.begin);
    } else if (number[row] != 0) {
      number[row] = static_cast<Local>(mine.size() + std::ssize(ghosts));
      ghosts.push_back(row);
    }
  }
  for (std::size_t i = 0; i < references.size(); ++i) local[i] = number[references[i]];
  return ghosts;
}

}  // namespace

Halo::Halo(const Comm& comm, Partition layout, std::span<const Index> references,
           Buffer<Local>& local)
    : comm_(&comm), layout_(std::move(layout)), mine_(layout_.of(comm.rank())) {
  std::vector<Index> counts(comm.size(), 0);
  comm.agree([&] {
    local.resize(references.size());
    // The table is used only while it is smaller than this rank's own references.
    ghosts_ = layout_.total() <= std::ssize(references)
                  ? number_by_table(mine_, layout_.total(), references, local)
                  : number_by_hashing(mine_, references, local);
    narrow<Local>(n_local(), "the number of vertices that one rank refers to");
    for (int rank = 0; rank < comm.size(); ++rank) {
      const Range theirs = layout_.of(rank);
      counts[rank] = std::ranges::lower_bound(ghosts_, theirs.end) -
                     std::ranges::lower_bound(ghosts_, theirs.begin);
    }
  });
  requests_.emplace(comm, counts);
  Buffer<Index> wanted(requests_->n_received());
  requests_->send(ghosts_.data(), wanted.data());
  wanted_.reserve(wanted.size());
  for (const Index row : wanted) wanted_.push_back(static_cast<Local>(row - mine_.begin));
}

}  // namespace rowflock
