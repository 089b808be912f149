// Deals the files to the ranks.

#include <cmath>
#include <filesystem>
#include <numeric>

#include "core/rows.hpp"
#include "io/shards/shards.hpp"

namespace rowflock::io {
namespace {

std::vector<double> file_sizes(const Comm& comm, std::span<const std::string> paths) {
  std::vector<double> sizes(paths.size(), 0);
  const Range mine = even_share(std::ssize(paths), comm.rank(), comm.size());
  for (Index i = mine.begin; i < mine.end; ++i) {
    std::error_code unreadable;  // its reader will say why
    const auto bytes = std::filesystem::file_size(FileKind(paths[i]).file, unreadable);
    sizes[i] = unreadable ? 1 : 1 + static_cast<double>(bytes);
  }
  comm.allreduce(sizes);
  return sizes;
}

/// A file starts at the rank that its first byte falls to, and has all ranks up to the next file's.
Range files_of_rank(std::span<const double> sizes, int rank, int ranks) {
  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  std::vector<Index> starts;
  double before = 0;
  for (const double size : sizes) {
    starts.push_back(std::min<Index>(std::llround(before / total * ranks), ranks - 1));
    before += size;
  }
  const auto [first, last] = std::ranges::equal_range(starts, rank);
  return {first - starts.begin() - (first == last ? 1 : 0), last - starts.begin()};
}

}  // namespace

Shards read_own_shards(const Source& source, std::span<const std::string> paths) {
  const Comm& comm = source.comm;
  const std::vector<double> sizes = file_sizes(comm, paths);
  const Range mine = files_of_rank(sizes, comm.rank(), comm.size());
  // Only the last of them can be shared, and only with later ranks.
  MPI_Comm split = MPI_COMM_NULL;
  MPI_Comm_split(comm.raw(), static_cast<int>(mine.end), 0, &split);
  const Comm group(split);
  MPI_Comm_free(&split);
  const Comm alone(MPI_COMM_SELF);
  ReadOptions options = source.options;
  options.as = Content::points;
  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);

  std::vector<Input> parts;
  const auto read = [&](const Comm& readers, Index file) {
    comm.report({"reading", ratio(file - mine.begin, mine.size())});
    parts.push_back(read_file(
        {readers, paths[file], options, source.watch, source.memory, total / sizes[file], true}));
  };
  // Groups agree among themselves first. What one rank may have met alone must not be caught here,
  // since its group would still be waiting for it.
  std::exception_ptr failure;
  try {
    group.agree([&] {
      for (Index file = mine.begin; file + 1 < mine.end; ++file) read(alone, file);
    });
    read(group, mine.end - 1);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  comm.agree([&] {
    if (failure) std::rethrow_exception(failure);
  });
  return {paths, mine.begin, std::move(parts)};
}

}  // namespace rowflock::io
