#include "comm/halo.hpp"

#include <utility>

#include "core/counting_sort.hpp"
#include "core/index_map.hpp"

namespace rowflock {

Halo::Halo(const Comm& comm, Partition layout, std::span<const Index> references,
           Buffer<Local>& local)
    : comm_(&comm), layout_(std::move(layout)), mine_(layout_.of(comm.rank())) {
  std::vector<Index> counts(comm.size(), 0);
  comm.agree([&] {
    const auto own = narrow<Local>(n_own(), "the number of vertices on one rank");
    local.resize(references.size());
    IndexMap seen;
    for (std::size_t i = 0; i < references.size(); ++i) {
      const Index row = references[i];
      local[i] = mine_.contains(row) ? static_cast<Local>(row - mine_.begin) : ~seen.number(row);
    }
    narrow<Local>(own + std::ssize(seen.keys()), "the number of vertices that one rank refers to");
    Buffer<Local> number(seen.keys().size());
    for (const Local ghost : radix_order(seen.keys())) {
      number[ghost] = static_cast<Local>(n_local());
      ghosts_.push_back(seen.keys()[ghost]);
      ++counts[layout_.owner(ghosts_.back())];
    }
    for (Local& row : local) row = row < 0 ? number[~row] : row;
  });
  requests_.emplace(comm, counts);
  Buffer<Index> wanted(requests_->n_received());
  requests_->send(ghosts_.data(), wanted.data());
  wanted_.reserve(wanted.size());
  for (const Index row : wanted) wanted_.push_back(static_cast<Local>(row - mine_.begin));
}

}  // namespace rowflock
