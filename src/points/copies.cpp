#include "points/copies.hpp"

#include <string_view>

#include "comm/halo.hpp"
#include "core/index_map.hpp"

namespace rowflock {
namespace {

/// Different salts give independent hashes. Zeros of either sign, stored or not, are the same.
Buffer<std::uint64_t> hash_rows(DataView points, std::uint64_t salt) {
  Buffer<std::uint64_t> hashes(points.rows());
  const auto hash_each = [&]<class T>(std::vector<T> words, auto put_row) {
    for (Index i = 0; i < points.rows(); ++i) {
      put_row(i, words);
      words.push_back(static_cast<T>(salt));
      std::swap(words.front(), words.back());
      hashes[i] = std::hash<std::string_view>()(
          {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(T)});
    }
  };
  if (points.is_sparse()) {
    const SparseView rows = sparse(points);
    hash_each(std::vector<double>(), [&](Index i, std::vector<double>& words) {
      words.clear();
      for (Index e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e) {
        if (rows.values[e] != 0)
          words.insert(words.end(), {static_cast<double>(rows.columns[e]), rows.values[e]});
      }
    });
  } else {
    const Index dim = points.dim();
    const auto hash_dense = [&]<class T>(const T* values) {
      hash_each(std::vector<T>(), [&](Index i, std::vector<T>& words) {
        words.resize(dim);
        for (Index j = 0; j < dim; ++j) words[j] = values[i * dim + j] + T{0};
      });
    };
    std::visit(hash_dense, dense(points).data);
  }
  return hashes;
}

/// For each key, the row that goes with its first appearance. `rows` ascend.
Buffer<Index> first_with_key(std::span<const Index> keys, std::span<const Index> rows) {
  IndexMap seen;
  Buffer<Index> by_number;
  Buffer<Index> firsts(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const Local number = seen.number(keys[i]);
    if (number == std::ssize(by_number)) by_number.push_back(rows[i]);
    firsts[i] = by_number[number];
  }
  return firsts;
}

}  // namespace

Buffer<Index> first_equal_rows(const Comm& comm, DataView points) {
  const Partition layout = comm.partition(points.rows());
  const Range mine = layout.of(comm.rank());
  // Only this rank's first row for each hash travels, so that a large group swamps no rank.
  IndexMap hashes;
  Buffer<Local> numbers;
  Buffer<Index> rows;
  comm.agree([&] {
    numbers.reserve(points.rows());
    for (const std::uint64_t hash : hash_rows(points, 1)) {
      numbers.push_back(hashes.number(static_cast<Index>(hash >> 1U)));
      if (numbers.back() == std::ssize(rows)) rows.push_back(mine.begin + std::ssize(numbers) - 1);
    }
  });
  const Shuffle by_hash(comm, std::ssize(rows),
                        [&](Index i) { return hashes.keys()[i] % comm.size(); });
  const Buffer<Index> keys = by_hash.send(hashes.keys().data());
  rows = by_hash.reply(first_with_key(keys, by_hash.send(rows.data())).data());
  Buffer<Index> firsts = take_rows(rows.data(), 1, numbers).values;
  if (comm.sum(std::ssize(originals(comm, firsts))) == layout.total()) return firsts;

  Buffer<Local> local;
  const Halo halo(comm, layout, firsts, local);
  const Buffer<std::uint64_t> checks = halo.extended(hash_rows(points, 2));
  for (Index i = 0; i < points.rows(); ++i) {
    if (checks[i] != checks[local[i]]) firsts[i] = mine.begin + i;
  }
  return firsts;
}

std::vector<Local> originals(const Comm& comm, const Buffer<Index>& firsts) {
  const Index first_row = comm.sum_before(std::ssize(firsts));
  std::vector<Local> kept;
  for (Local i = 0; i < std::ssize(firsts); ++i) {
    if (firsts[i] == first_row + i) kept.push_back(i);
  }
  return kept;
}

}  // namespace rowflock
