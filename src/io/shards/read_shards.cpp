// Several files of points as one. Each is read by its own group of ranks, or each rank reads a run
// of them, so that no file is opened by more ranks than it has work for.

#include <cmath>
#include <filesystem>

#include "comm/repartition.hpp"
#include "comm/strings.hpp"
#include "core/rows.hpp"
#include "io/ids.hpp"
#include "io/readers.hpp"
#include "points/stored_rows.hpp"
#include "points/views.hpp"

namespace rowflock::io {
namespace {

/// What the files must have in common.
struct Shape {
  Index file;
  Index dim;
  bool sparse;
  Element element;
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
  const auto [first, last] = std::ranges::equal_range(starts, rank);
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
  return parts;
}

Strings broadcast(const Comm& comm, const Strings& strings, int root) {
  return concatenate(comm, comm.rank() == root ? strings : Strings());
}

bool has_columns(const Input& part) {
  return part.rows().dim() > 0;
}

/// pandas stores no index for a shard whose rows are numbered from 0, even if the others have one.
void number_unindexed_shards(const Comm& comm, std::vector<Input>& parts) {
  const auto has_numbers = [](const Input& part) {
    return std::holds_alternative<Buffer<Index>>(part.ids);
  };
  if (!comm.any(std::ranges::any_of(parts, has_numbers))) return;
  for (Input& part : parts) {
    if (!part.first_position) continue;
    std::ranges::iota(part.ids.emplace<Buffer<Index>>(part.rows().rows()), *part.first_position);
  }
}

/// The first file with columns: its rank, and there its part. Throws InputError if none has any.
std::pair<int, const Input*> find_first(const Source& source, const std::vector<Input>& parts) {
  const auto first = std::ranges::find_if(parts, has_columns);
  const int root = source.comm.min(first != parts.end() ? source.comm.rank() : source.comm.size());
  if (root == source.comm.size()) refuse("{} are empty: they hold no rows of numbers", source.path);
  return {root, first != parts.end() ? &*first : parts.data()};
}

Shape shape_of(const Input& part, Index file) {
  return {file,
          part.rows().dim(),
          part.rows().is_sparse(),
          element_of(part.rows()),
          part.ids.index(),
          part.format};
}

/// Throws InputError unless all parts with columns have the `first` one's shape. Returns that of
/// the whole.
Shape check_alike(const Comm& comm, std::span<const std::string> paths, Index first_file,
                  const std::vector<Input>& parts, Shape first) {
  bool are_mixed = false;
  bool has_doubles = false;
  comm.agree([&] {
    for (Index i = 0; i < std::ssize(parts); ++i) {
      if (!has_columns(parts[i])) continue;
      const Shape shape = shape_of(parts[i], first_file + i);
      const std::string& path = paths[shape.file];
      const std::string& model = paths[first.file];
      if (shape.dim != first.dim)
        refuse("{} has {} columns, and {} has {}", path, shape.dim, model, first.dim);
      if (shape.sparse != first.sparse) refuse("only one of {} and {} is sparse", model, path);
      if (shape.id_kind != first.id_kind) refuse("{} and {} do not have IDs alike", model, path);
      are_mixed = are_mixed || shape.element != first.element;
      has_doubles = has_doubles || shape.element == Element::float64;
    }
  });
  if (comm.any(are_mixed))
    first.element = comm.any(has_doubles) ? Element::float64 : Element::float32;
  return first;
}

ColumnChoice broadcast(const Comm& comm, ColumnChoice choice, int root) {
  comm.broadcast(choice.width, root);
  choice.features = comm.concatenate(comm.rank() == root ? choice.features : std::vector<Index>());
  comm.broadcast(choice.id, root);
  comm.broadcast(choice.id_name, root);
  choice.grid = comm.concatenate(comm.rank() == root ? choice.grid : std::vector<Index>());
  choice.lists = broadcast(comm, choice.lists, root);
  return choice;
}

/// Throws InputError if a part's columns mean something else than those of `model`.
void check_meanings(const Comm& comm, std::span<const std::string> paths, Index first_file,
                    const std::vector<Input>& parts, const Input& whole, const std::string& model) {
  const auto differ = [](const auto& a, const auto& b) {
    return !a.empty() && !b.empty() && a != b;
  };
  comm.agree([&] {
    for (Index i = 0; i < std::ssize(parts); ++i) {
      const Input& part = parts[i];
      const std::string& path = paths[first_file + i];
      if (differ(part.choice.lists, whole.choice.lists))
        refuse("{} and {} name their columns of lists differently", model, path);
      if (differ(part.choice.grid, whole.choice.grid))
        refuse("{} and {} have grids of different shapes", model, path);
    }
  });
}

/// The names of the first file that has any. Throws InputError if another has others.
Strings common_names(const Comm& comm, std::span<const std::string> paths, Index first_file,
                     const std::vector<Input>& parts) {
  const auto named = std::ranges::find_if(
      parts, [](const Input& part) { return has_columns(part) && !part.choice.names.empty(); });
  const int root = comm.min(named != parts.end() ? comm.rank() : comm.size());
  Index file = first_file + (named - parts.begin());
  if (root < comm.size()) comm.broadcast(file, root);
  Strings names = broadcast(comm, comm.rank() == root ? named->choice.names : Strings(), root);
  comm.agree([&] {
    for (Index i = 0; i < std::ssize(parts); ++i) {
      const Strings& own = parts[i].choice.names;
      if (own.empty() || own == names) continue;
      if (has_columns(parts[i]))
        refuse("{} and {} name their columns differently; `columns` takes them by name",
               paths[file], paths[first_file + i]);
      const auto is_there = [&](const std::string& name) {
        return std::ranges::count(own, name) > 0;
      };
      if (names.empty() || !std::ranges::all_of(names, is_there))
        refuse("{} has no rows of numbers, and is not just the header of the other files",
               paths[first_file + i]);
    }
  });
  return names;
}

/// The first file's notes, and those of the first that was read in another way.
Strings gather_notes(const Comm& comm, std::span<const std::string> paths, Index first_file,
                     const std::vector<Input>& parts, Strings notes) {
  const auto odd = std::ranges::find_if(
      parts, [&](const Input& part) { return !part.notes.empty() && part.notes != notes; });
  if (const int root = comm.min(odd != parts.end() ? comm.rank() : comm.size());
      root < comm.size()) {
    Strings others = comm.rank() == root ? odd->notes : Strings();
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
Container concatenated(std::vector<Input>& parts, Member member) {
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
    all.values = concatenated<Buffer<T>>(parts, [](Input& part) -> Buffer<T>& {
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
  const auto join = [&]<class T>(Buffer<T> SparsePoints::* member) {
    Buffer<T> all;
    comm.agree([&] {
      all = concatenated<Buffer<T>>(parts, [&](Input& part) -> Buffer<T>& {
        return std::get<SparsePoints>(part.data).*member;
      });
    });
    return all;
  };
  for (Input& part : parts) {
    Buffer<Index>& offsets = std::get<SparsePoints>(part.data).offsets;
    offsets = row_lengths(offsets);
  }
  return repartition(comm,
                     SparsePoints{row_offsets(join(&SparsePoints::offsets)),
                                  join(&SparsePoints::columns), join(&SparsePoints::values), dim},
                     target);
}

/// Only the rows that change their rank are copied.
DensePointer join_sources(const Source& source, std::vector<Input>& parts, Shape shape,
                          const Partition& target) {
  const Comm& comm = source.comm;
  std::vector<DensePointer> sources;
  for (Input& part : parts) {
    auto* const points = std::get_if<Points>(&part.data);
    const DensePointer rows =
        points != nullptr ? as_source(std::move(*points)) : std::get<DensePointer>(part.data);
    sources.push_back(rows->element() == shape.element ? rows : changed(rows, shape.element));
  }
  if (sources.empty()) sources.push_back(borrow_rows(nullptr, 0, shape.dim, shape.element));
  const DensePointer own = joined(sources);
  const bool is_streamed = comm.any(own->is_streamed());
  const Range had = comm.partition(own->rows()).of(comm.rank());
  const Range wanted = target.of(comm.rank());
  const Range kept{std::clamp(had.begin, wanted.begin, wanted.end),
                   std::clamp(had.end, wanted.begin, wanted.end)};
  sources.clear();
  const auto fetch = [&](Range rows) {
    std::optional<DenseWriter> writer;
    comm.agree([&] {
      writer.emplace(RowShape{rows.size(), shape.dim, shape.element},
                     is_streamed && rows.size() > 0 ? source.memory.scratch() : nullptr);
    });
    copy_rows(comm, *own, rows, *writer);
    comm.agree([&] {
      if (rows.size() > 0) sources.push_back(std::move(*writer).source());
    });
  };
  fetch({wanted.begin, kept.begin});
  sources.push_back(only_rows(own, Range{kept.begin - had.begin, kept.end - had.begin}));
  fetch({kept.end, wanted.end});
  return joined(sources);
}

SparsePointer join_sparse_sources(std::vector<Input>& parts, Index dim) {
  std::vector<SparsePointer> sources{
      as_source(SparsePoints{.offsets = {0}, .columns = {}, .values = {}, .dim = dim})};
  for (Input& part : parts) {
    auto* const points = std::get_if<SparsePoints>(&part.data);
    sources.push_back(points != nullptr ? as_source(std::move(*points))
                                        : std::get<SparsePointer>(part.data));
  }
  return joined(sources);
}

RowIds join_ids(const Comm& comm, std::vector<Input>& parts, std::size_t kind,
                const Partition& target) {
  const auto join = [&]<class Ids>(std::in_place_type_t<Ids> /*type*/) {
    Ids all;
    comm.agree([&] {
      all = concatenated<Ids>(parts, [](Input& part) -> Ids& { return std::get<Ids>(part.ids); });
    });
    return all;
  };
  if (kind == RowIds().index()) return {};
  if (kind == RowIds(Strings()).index())
    return repartition(comm, join(std::in_place_type<Strings>), target);
  return repartition(comm, join(std::in_place_type<Buffer<Index>>), 1, target);
}

}  // namespace

Input read_shards(const Source& source, std::span<const std::string> paths) {
  const Comm& comm = source.comm;
  for (const std::string& path : paths) {
    const FileKind kind(path);
    const bool named_as_graph = kind.extension == ".mtx" || kind.is_edge_list();
    if (source.options.as == Content::edges ||
        (named_as_graph && source.options.as != Content::points))
      refuse("{} would be read as a graph, and only points can come in several files", path);
  }
  const std::vector<double> sizes = file_sizes(comm, paths);
  const Range mine = files_of_rank(sizes, comm.rank(), comm.size());
  std::vector<Input> parts = read_own(source, paths, sizes, mine);

  Input input;
  number_unindexed_shards(comm, parts);
  const auto [root, first] = find_first(source, parts);
  Shape shape = shape_of(*first, mine.begin + (first - parts.data()));
  comm.broadcast(shape, root);
  shape = check_alike(comm, paths, mine.begin, parts, shape);
  input.notes = gather_notes(comm, paths, mine.begin, parts, broadcast(comm, first->notes, root));
  input.choice = broadcast(comm, first->choice, root);
  input.choice.names = common_names(comm, paths, mine.begin, parts);
  input.format = shape.format;
  input.is_delimited_text = comm.any(std::ranges::any_of(parts, &Input::is_delimited_text));
  input.may_be_masked = comm.any(std::ranges::any_of(parts, &Input::may_be_masked));
  input.id_type = first->id_type;
  comm.broadcast(input.id_type, root);
  check_meanings(comm, paths, mine.begin, parts, input, paths[shape.file]);
  bool ids_differ = false;
  comm.agree([&] {
    for (Index i = 0; i < std::ssize(parts); ++i)
      ids_differ |= has_columns(parts[i]) &&
                    common_id_type(input.id_type, parts[i].id_type, paths[shape.file],
                                   paths[mine.begin + i]) != input.id_type;
  });
  if (comm.any(ids_differ)) input.id_type = IdType::usual;
  if (shape.sparse && source.options.as == Content::similarity)
    refuse("{} hold a sparse matrix, and only points can come in several such files", source.path);
  std::erase_if(parts, std::not_fn(has_columns));

  Index rows = 0;
  for (const Input& part : parts) rows += part.rows().rows();
  const bool has_sources = comm.any(std::ranges::any_of(
      parts, [](const Input& part) { return part.rows().source() != nullptr; }));
  const Partition target = has_sources && shape.sparse ? comm.partition(rows) : evened(comm, rows);
  input.ids = join_ids(comm, parts, shape.id_kind, target);
  if (has_sources && shape.sparse) {
    input.data = join_sparse_sources(parts, shape.dim);
  } else if (has_sources) {
    input.data = join_sources(source, parts, shape, target);
  } else if (shape.sparse) {
    input.data = join_sparse(comm, parts, shape.dim, target);
  } else {
    input.data =
        (shape.element == Element::float32 ? join_dense<float>
                                           : join_dense<double>)(comm, parts, shape.dim, target);
  }
  source.watch.lap("read");
  return input;
}

}  // namespace rowflock::io
