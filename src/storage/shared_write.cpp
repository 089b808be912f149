#include "storage/shared_write.hpp"

namespace rowflock {
namespace {

/// The ranks' shares as ranges of the file, cut where the writer changes.
class Blocks {
 public:
  Blocks(Partition shares, Index start) : shares_(std::move(shares)), start_(start) {}

  Index end() const { return start_ + shares_.total(); }
  int holder(Index offset) const { return shares_.owner(offset - start_); }
  Range share(int rank) const {
    return {start_ + shares_.of(rank).begin, start_ + shares_.of(rank).end};
  }

  /// What is to be written of the block around `offset`.
  Range around(Index offset) const {
    const Index first = offset / write_block_bytes * write_block_bytes;
    return {std::max(first, start_), std::min(first + write_block_bytes, end())};
  }
  int writer(Range block) const {
    return block.size() < write_block_bytes ? 0 : holder(block.begin);
  }

  /// The blocks that `rank` writes or contributes to, but does not simply fill itself; ascending.
  std::vector<Range> seams(int rank) const {
    const Range mine = share(rank);
    std::vector<Range> found;
    for (const Index offset : {start_, mine.begin, mine.end - 1, end() - 1}) {
      if (offset < start_ || offset >= end()) continue;
      const Range block = around(offset);
      const Index held = overlap(block, mine).size();
      const bool concerned = held > 0 || writer(block) == rank;
      const bool is_new = found.empty() || found.back().begin < block.begin;
      if (concerned && held < write_block_bytes && is_new) found.push_back(block);
    }
    return found;
  }

 private:
  Partition shares_;
  Index start_;
};

}  // namespace

Share::Share(std::span<const std::byte> bytes)
    : size(std::ssize(bytes)),
      bytes_at([bytes](Range range) { return bytes.subspan(range.begin, range.size()); }) {}

Share::Share(Buffer<Index> starts, std::function<std::span<const std::byte>(Index)> make)
    : size(starts.back()) {
  bytes_at = [starts = std::move(starts), make = std::move(make),
              joined = Buffer<std::byte>()](Range range) mutable {
    joined.resize(range.size());
    for (Index i = std::ranges::upper_bound(starts, range.begin) - starts.begin() - 1;
         starts[i] < range.end; ++i) {
      const Range part = overlap(range, {starts[i], starts[i + 1]});
      std::ranges::copy(make(i).subspan(part.begin - starts[i], part.size()),
                        joined.begin() + (part.begin - range.begin));
    }
    return std::span<const std::byte>(joined);
  };
}

void write_shares(const Comm& comm, const std::string& path, Index start, const Share& share) {
  const Blocks blocks(comm.partition(share.size), start);
  const Range mine = blocks.share(comm.rank());
  const auto bytes_at = [&](Range range) {
    return share.bytes_at({range.begin - mine.begin, range.end - mine.begin});
  };

  std::vector<std::pair<Index, Buffer<std::byte>>> assembled;
  std::vector<Buffer<std::byte>> leaving;
  std::vector<Message<const std::byte>> sends;
  std::vector<Message<std::byte>> receives;
  comm.agree([&] {
    // Writing past the end would make a client zero what it takes for a hole.
    if (comm.is_root()) File::open_for_writing(path, false).extend_to(blocks.end());
    for (const Range block : blocks.seams(comm.rank())) {
      if (const Range part = overlap(block, mine); part.size() > 0)
        sends.push_back(
            {blocks.writer(block), leaving.emplace_back(std::from_range, bytes_at(part))});
      if (blocks.writer(block) != comm.rank()) continue;
      const std::span<std::byte> bytes = assembled.emplace_back(block.begin, block.size()).second;
      for (Range part{0, block.begin}; part.end < block.end;) {
        const int peer = blocks.holder(part.end);
        part = overlap(block, blocks.share(peer));
        receives.push_back({peer, bytes.subspan(part.begin - block.begin, part.size())});
      }
    }
  });
  comm.transfer(sends, receives);

  const Range whole{round_up(mine.begin, write_block_bytes),
                    mine.end / write_block_bytes * write_block_bytes};
  comm.agree([&] {
    if (whole.size() <= 0 && assembled.empty() && !comm.is_root()) return;
    const File file = File::open_for_writing(path, false);
    for_each_piece(whole, 2 * write_block_bytes,
                   [&](Range piece) { file.write(piece.begin, bytes_at(piece)); });
    for (const auto& [offset, bytes] : assembled) file.write(offset, bytes);
    file.sync();
  });
}

void write_in_rank_order(const Comm& comm, const std::string& path, std::string_view header,
                         const Share& body) {
  comm.agree([&] {
    if (comm.is_root()) File::open_for_writing(path, true).write(0, as_bytes(std::span(header)));
  });
  write_shares(comm, path, comm.max(comm.is_root() ? std::ssize(header) : 0), body);
}

}  // namespace rowflock
