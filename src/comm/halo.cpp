#include "comm/halo.hpp"

#include <array>
#include <bit>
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

/// Several times faster, but takes two bits for each of the `total` rows.
Buffer<Index> number_by_bitmap(Range mine, Index total, std::span<const Index> references,
                               Buffer<Local>& local) {
  struct Word {
    std::uint32_t bits;
    /// The local number of the first row that they mark.
    Local first;
  };
  Buffer<Word> words(ceil_div(total, 32), Word{0, 0});
  const auto bit_of = [](Index row) { return std::uint32_t{1} << (row & 31); };
  for (const Index row : references) words[row >> 5].bits |= bit_of(row);
  for (Index row = mine.begin; row < mine.end; ++row) words[row >> 5].bits &= ~bit_of(row);
  Buffer<Index> ghosts;
  ghosts.reserve(std::ranges::fold_left(
      words, Index{0}, [](Index sum, Word word) { return sum + std::popcount(word.bits); }));
  for (Index w = 0; w < std::ssize(words); ++w) {
    words[w].first = static_cast<Local>(mine.size() + std::ssize(ghosts));
    for (std::uint32_t bits = words[w].bits; bits != 0; bits &= bits - 1)
      ghosts.push_back(32 * w + std::countr_zero(bits));
  }
  for (std::size_t i = 0; i < references.size(); ++i) {
    const Index row = references[i];
    const Word word = words[row >> 5];
    // Without a branch, which would be a coin toss.
    const std::array<Index, 2> numbers{row - mine.begin,
                                       word.first + std::popcount(word.bits & (bit_of(row) - 1))};
    local[i] = static_cast<Local>(numbers[word.bits >> (row & 31) & 1U]);
  }
  return ghosts;
}

}  // namespace

Halo::Halo(const Comm& comm, Partition layout, std::span<const Index> references,
           Buffer<Local>& local)
    : comm_(&comm), layout_(std::move(layout)), mine_(layout_.of(comm.rank())) {
  std::vector<Index> counts(comm.size(), 0);
  comm.agree([&] {
    local.resize(references.size());
    // The bitmap is used only while it is smaller than this rank's own references.
    ghosts_ = layout_.total() <= 32 * std::ssize(references)
                  ? number_by_bitmap(mine_, layout_.total(), references, local)
                  : number_by_hashing(mine_, references, local);
    narrow<Local>(n_local(), "the number of vertices that one rank refers to");
    for (int rank = 0; rank < comm.size(); ++rank) {
      const Range theirs = layout_.of(rank);
      counts[rank] = std::ranges::lower_bound(ghosts_, theirs.end) -
                     std::ranges::lower_bound(ghosts_, theirs.begin);
    }
  });
  requests_.emplace(comm, counts);
  const Buffer<Index> wanted = requests_->deliver(ghosts_.data());
  wanted_.reserve(wanted.size());
  for (const Index row : wanted) wanted_.push_back(static_cast<Local>(row - mine_.begin));
}

void Halo::accumulate(double* rows, Index width) const {
  outgoing_.resize(wanted_.size() * width * sizeof(double));
  auto* const parts = reinterpret_cast<double*>(outgoing_.data());
  requests_->send(rows + n_own() * width, parts, width);
  for (Index i = 0; i < std::ssize(wanted_); ++i) {
    for (Index j = 0; j < width; ++j) rows[wanted_[i] * width + j] += parts[i * width + j];
  }
}

}  // namespace rowflock
