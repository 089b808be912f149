// Several files of points as one. Each is read by its own group of ranks, or each rank reads a run
// of them, so that no file is opened by more ranks than it has work for.

#include <cmath>
#include <filesystem>

#include "comm/exchange.hpp"
#include "core/rows.hpp"
#include "io/readers.hpp"

namespace rowflock::io {
namespace {

using Names = std::vector<std::string>;

/// What the files must have in common.
struct Shape {
  Index file;
  Index dim;
  bool sparse;
  bool as_float;
  std::size_t id_kind;
  Format format;
};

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
  const auto [first, last] = std::equal_range(starts.begin(), starts.end(), rank);
  return {first - starts.begin() - (first == last ? 1 : 0), last - starts.begin()};
}

/// Reads this rank's files. Only the last of them can be shared, and only with later ranks.
std::vector<Input> read_own(const Source& source, std::span<const std::string> paths,
                            std::span<const double> sizes, Range mine) {
  const Comm& comm = source.comm;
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
    // A small file's size says little about its rows.
    const double whole = sizes[file] > 1e6 ? total / sizes[file] : 1;
    parts.push_back(read_file({readers, paths[file], options, source.watch, source.memory, whole}));
  };
  comm.agree([&] {
    group.agree([&] {
      for (Index file = mine.begin; file + 1 < mine.end; ++file) read(alone, file);
    });
    read(group, mine.end - 1);
  });
  return parts;
}

Names broadcast(const Comm& comm, Names names, int root) {
  std::size_t count = names.size();
  comm.broadcast(count, root);
  names.resize(count);
  for (std::string& name : names) comm.broadcast(name, root);
  return names;
}

/// Returns the shape of the whole.
Shape check_alike(const Comm& comm, std::span<const std::string> paths, Index first_file,
                  const std::vector<Input>& parts) {
  std::vector<Shape> shapes;
  for (const Input& part : parts) {
    const auto* dense = std::get_if<Points>(&part.data);
    shapes.push_back({first_file + std::ssize(shapes), part.rows().dim(), dense == nullptr,
                      dense != nullptr && dense->index() == 0, part.ids.index(), part.format});
  }
  Shape whole = shapes[0];
  comm.broadcast(whole);
  comm.agree([&] {
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const Shape& shape = shapes[i];
      const std::string& path = paths[shape.file];
      if (shape.dim != whole.dim)
        refuse("{} has {} columns, and {} has {}", path, shape.dim, paths[0], whole.dim);
      if (shape.sparse != whole.sparse) refuse("only one of {} and {} is sparse", paths[0], path);
      if (shape.id_kind != whole.id_kind) refuse("{} and {} do not have IDs alike", paths[0], path);
    }
  });
  whole.as_float = !comm.any(!std::ranges::all_of(shapes, &Shape::as_float));
  return whole;
}

/// The names of the first file that has any. Throws InputError if another has others.
Names common_names(const Comm& comm, std::span<const std::string> paths, Index first_file,
                   const std::vector<Input>& parts) {
  const auto named =
      std::ranges::find_if(parts, [](const Input& part) { return !part.choice.names.empty(); });
  const int root = comm.min(named != parts.end() ? comm.rank() : comm.size());
  if (root == comm.size()) return {};
  Index file = first_file + (named - parts.begin());
  comm.broadcast(file, root);
  Names names = broadcast(comm, comm.rank() == root ? named->choice.names : Names(), root);
  comm.agree([&] {
    for (Index i = 0; i < std::ssize(parts); ++i) {
      if (parts[i].choice.names.empty() || parts[i].choice.names == names) continue;
      refuse("{} and {} name their columns differently; --columns takes them by name", paths[file],
             paths[first_file + i]);
    }
  });
  return names;
}

/// The first file's notes, and those of the first that was read in another way.
Names gather_notes(const Comm& comm, std::span<const std::string> paths, Index first_file,
                   const std::vector<Input>& parts) {
  Names notes = broadcast(comm, parts[0].notes, 0);
  const auto odd = std::ranges::find_if(
      parts, [&](const Input& part) { return !part.notes.empty() && part.notes != notes; });
  if (const int root = comm.min(odd != parts.end() ? comm.rank() : comm.size());
      root < comm.size()) {
    Names others = comm.rank() == root ? odd->notes : Names();
    for (std::string& note : others)
      note.insert(0, "in " + paths[first_file + (odd - parts.begin())] + ", ");
    for (std::string& note : broadcast(comm, others, root)) notes.push_back(std::move(note));
  }
  // A shell puts part-10 before part-2.
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto jump = std::ranges::adjacent_find(paths, [&](std::string a, std::string b) {
    return a < b && std::erase_if(a, is_digit) > std::erase_if(b, is_digit) && a == b;
  });
  if (jump != paths.end())
    notes.push_back(
        fmt::format("rows are in the order given, in which {} comes before {}", jump[0], jump[1]));
  return notes;
}

/// Joins one member of all parts, and frees each part's as it goes.
template <class Container, class Member>
Container joined(std::vector<Input>& parts, Member member) {
  if (parts.size() == 1) return std::move(member(parts[0]));
  std::size_t size = 0;
  for (Input& part : parts) size += member(part).size();
  Container all;
  all.reserve(size);
  for (Input& part : parts) {
    const Container taken = std::move(member(part));
    all.insert(all.end(), taken.begin(), taken.end());
  }
  return all;
}

template <class T>
Points join_dense(const Comm& comm, std::vector<Input>& parts, Index dim, const Partition& target) {
  Matrix<T> all(0, dim);
  comm.agree([&] {
    all.values = joined<Buffer<T>>(parts, [](Input& part) -> Buffer<T>& {
      auto& points = std::get<Points>(part.data);
      if (!std::holds_alternative<Matrix<T>>(points)) points = to_doubles(points);
      return std::get<Matrix<T>>(points).values;
    });
  });
  all.values = repartition(comm, std::move(all.values), dim, target);
  all.rows = target.of(comm.rank()).size();
  return all;
}

SparsePoints join_sparse(const Comm& comm, std::vector<Input>& parts, Index dim,
                         const Partition& target) {
  const auto join = [&]<class T>(Buffer<T> SparsePoints::*member) {
    return joined<Buffer<T>>(parts, [&](Input& part) -> Buffer<T>& {
      return std::get<SparsePoints>(part.data).*member;
    });
  };
  for (Input& part : parts) {
    Buffer<Index>& offsets = std::get<SparsePoints>(part.data).offsets;
    offsets = row_lengths(offsets);
  }
  const Buffer<Index> lengths = repartition(comm, join(&SparsePoints::offsets), 1, target);
  return {row_offsets(lengths), repartition(comm, join(&SparsePoints::columns), lengths),
          repartition(comm, join(&SparsePoints::values), lengths), dim};
}

RowIds join_ids(const Comm& comm, std::vector<Input>& parts, const Partition& target) {
  if (std::holds_alternative<std::monostate>(parts[0].ids)) return {};
  if (std::holds_alternative<Buffer<Index>>(parts[0].ids)) {
    const auto numbers = [](Input & part) -> auto& {
      return std::get<Buffer<Index>>(part.ids);
    };
    return repartition(comm, joined<Buffer<Index>>(parts, numbers), 1, target);
  }
  Buffer<Index> lengths;
  Buffer<char> text;
  for (const Input& part : parts) {
    for (const std::string& id : std::get<Names>(part.ids)) {
      lengths.push_back(std::ssize(id));
      text.insert(text.end(), id.begin(), id.end());
    }
  }
  lengths = repartition(comm, std::move(lengths), 1, target);
  text = repartition(comm, std::move(text), lengths);
  Names ids;
  auto next = text.begin();
  for (const Index length : lengths) {
    ids.emplace_back(next, next + length);
    next += length;
  }
  return ids;
}

}  // namespace

Input read_shards(const Source& source, std::span<const std::string> paths) {
  const Comm& comm = source.comm;
  for (const std::string& path : paths) {
    const std::string extension = FileKind(path).extension;
    const bool named_as_graph = extension == ".mtx" || extension == ".edges" || extension == ".el";
    if (source.options.as == Content::edges ||
        (named_as_graph && source.options.as != Content::points))
      refuse("{} would be read as a graph, and only points can come in several files", path);
  }
  const std::vector<double> sizes = file_sizes(comm, paths);
  const Range mine = files_of_rank(sizes, comm.rank(), comm.size());
  std::vector<Input> parts = read_own(source, paths, sizes, mine);

  Input input;
  const Shape shape = check_alike(comm, paths, mine.begin, parts);
  input.notes = gather_notes(comm, paths, mine.begin, parts);
  input.choice = parts[0].choice;
  input.choice.names = common_names(comm, paths, mine.begin, parts);
  input.format = shape.format;

  Index rows = 0;
  for (const Input& part : parts) rows += part.rows().rows();
  const Partition target = evened(comm, rows);
  input.ids = join_ids(comm, parts, target);
  if (shape.sparse) {
    input.data = join_sparse(comm, parts, shape.dim, target);
  } else {
    input.data =
        (shape.as_float ? join_dense<float> : join_dense<double>)(comm, parts, shape.dim, target);
  }
  source.watch.lap("read");
  return input;
}

}  // namespace rowflock::io
