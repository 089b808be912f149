#include "io/spilled_entries.hpp"

#include <ranges>

#include "core/counting_sort.hpp"
#include "storage/file_bytes.hpp"

namespace rowflock::io {
namespace {

/// Rows may be so many times as long as the usual one before a round grows beyond its size.
constexpr Index bins_per_round = 128;
constexpr Index most_counts = Index{1} << 19;
constexpr Index entry_bytes = sizeof(Edge);

}  // namespace

SpilledEntries::SpilledEntries(Partition layout, int ranks, Index piece, Index rounds)
    : layout_(std::move(layout)),
      piece_(piece),
      bin_rows_(1 + layout_.of(0).size() /
                        std::clamp(most_counts / ranks, rounds, bins_per_round * rounds)),
      counts_(ranks, ceil_div(layout_.of(0).size(), bin_rows_), 0) {}

void SpilledEntries::write(const Buffer<Edge>& entries) {
  if (!file_) file_ = make_scratch_file();
  Buffer<Index> bins(entries.size());
  for (std::size_t e = 0; e < entries.size(); ++e)
    ++counts_(layout_.owner(entries[e].from), bins[e] = local_row(entries[e]) / bin_rows_);
  Buffer<Edge> sorted(entries.size());
  counting_sort(
      std::ssize(entries), counts_.cols, [&](Index e) { return bins[e]; },
      [&](Index e, Index position) { sorted[position] = entries[e]; });
  const Index first = file_->size() / entry_bytes;
  unread_.push_back({first, first + std::ssize(entries)});
  file_->append(as_bytes(std::span(sorted)));
}

Index SpilledEntries::plan_rounds(const Comm& comm) {
  comm.allreduce(counts_.values);
  Index taken = 0;
  for (Index bin = 0; bin < counts_.cols; ++bin) {
    Index most = 0;
    for (Index rank = 0; rank < counts_.rows; ++rank) most = std::max(most, counts_(rank, bin));
    if (bin == 0 || taken + most > piece_) {
      rounds_.push_back({bin * bin_rows_, 0});
      taken = 0;
    }
    taken += most + bin_rows_;
    rounds_.back().end = (bin + 1) * bin_rows_;
  }
  return std::ranges::fold_left(counts_.row(comm.rank()), Index{0}, std::plus());
}

Buffer<Edge> SpilledEntries::read(Range round) {
  Buffer<Edge> entries;
  const auto is_in_round = [&](Index place) {
    Edge entry{};
    file_->read(place * entry_bytes, as_writable_bytes(std::span(&entry, 1)));
    return local_row(entry) < round.end;
  };
  for (Range& unread : unread_) {
    if (unread.size() == 0 || !is_in_round(unread.begin)) continue;
    const auto places = std::views::iota(unread.begin, unread.end);
    const auto count =
        static_cast<Index>(std::ranges::partition_point(places, is_in_round) - places.begin());
    entries.resize(entries.size() + count);
    file_->read(unread.begin * entry_bytes, as_writable_bytes(std::span(entries).last(count)));
    unread.begin += count;
  }
  return entries;
}

}  // namespace rowflock::io
