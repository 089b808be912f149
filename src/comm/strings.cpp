#include "comm/strings.hpp"

namespace rowflock {
namespace {

struct Packed {
  Buffer<Index> lengths;
  Buffer<char> text;

  void add(const std::string& string) {
    lengths.push_back(std::ssize(string));
    text.insert(text.end(), string.begin(), string.end());
  }
};

Packed pack(const Comm& comm, const Strings& strings) {
  Packed packed;
  comm.agree([&] {
    for (const std::string& string : strings) packed.add(string);
  });
  return packed;
}

Strings unpack(const Comm& comm, const Packed& packed) {
  Strings strings;
  comm.agree([&] {
    strings.reserve(packed.lengths.size());
    auto next = packed.text.begin();
    for (const Index length : packed.lengths) {
      strings.emplace_back(next, next + length);
      next += length;
    }
  });
  return strings;
}

}  // namespace

Strings concatenate(const Comm& comm, const Strings& mine) {
  const Packed packed = pack(comm, mine);
  return unpack(comm, {comm.concatenate(packed.lengths), comm.concatenate(packed.text)});
}

Strings repartition(const Comm& comm, const Strings& mine, const Partition& target) {
  Packed packed = pack(comm, mine);
  packed.lengths = repartition(comm, std::move(packed.lengths), 1, target);
  packed.text = repartition(comm, std::move(packed.text), packed.lengths);
  return unpack(comm, packed);
}

Strings send(const Comm& comm, const Shuffle& shuffle, const Strings& mine) {
  Packed leaving;
  std::vector<Index> bytes_by_rank(comm.size(), 0);
  comm.agree([&] {
    Buffer<Index> order(mine.size());
    for (Index i = 0; i < std::ssize(mine); ++i) order[shuffle.place(i)] = i;
    for (const Index i : order) {
      leaving.add(mine[i]);
      bytes_by_rank[shuffle.exchange().sent().owner(shuffle.place(i))] += std::ssize(mine[i]);
    }
  });
  const Exchange bytes(comm, bytes_by_rank);
  Packed arriving{Buffer<Index>(shuffle.n_received()), Buffer<char>(bytes.n_received())};
  shuffle.exchange().send(leaving.lengths.data(), arriving.lengths.data());
  bytes.send(leaving.text.data(), arriving.text.data());
  return unpack(comm, arriving);
}

}  // namespace rowflock
