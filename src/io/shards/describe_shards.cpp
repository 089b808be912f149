// Finds what the files have in common, and refuses those that differ.

#include "comm/strings.hpp"
#include "io/ids.hpp"
#include "io/shards/shards.hpp"
#include "points/views.hpp"

namespace rowflock::io {
namespace {

Strings broadcast(const Comm& comm, const Strings& strings, int root) {
  return concatenate(comm, comm.rank() == root ? strings : Strings());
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

/// The first file with columns: its rank, and there its part. Throws InputError if none has any.
std::pair<int, const Input*> find_first(const Source& source, const std::vector<Input>& parts) {
  const auto first = std::ranges::find_if(parts, has_columns);
  const int root = source.comm.min(first != parts.end() ? source.comm.rank() : source.comm.size());
  if (root == source.comm.size()) refuse("{} are empty: they hold no rows of numbers", source.path);
  return {root, first != parts.end() ? &*first : parts.data()};
}

ShardShape shape_of(const Input& part, Index file = 0) {
  return {file,
          part.rows().dim(),
          part.rows().is_sparse(),
          element_of(part.rows()),
          part.ids.index(),
          part.format};
}

/// Throws InputError unless all parts with columns have the `first` one's shape. Returns that of
/// the whole.
ShardShape check_alike(const Comm& comm, const Shards& shards, ShardShape first) {
  bool are_mixed = false;
  bool has_doubles = false;
  comm.agree([&] {
    for (const Input& part : shards.parts) {
      if (!has_columns(part)) continue;
      const ShardShape shape = shape_of(part);
      const std::string& path = shards.path_of(part);
      const std::string& model = shards.paths[first.file];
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

/// Throws InputError if a part's columns mean something else than those of `model`.
void check_meanings(const Comm& comm, const Shards& shards, const ColumnChoice& choice,
                    const std::string& model) {
  const auto differ = [](const auto& a, const auto& b) {
    return !a.empty() && !b.empty() && a != b;
  };
  comm.agree([&] {
    for (const Input& part : shards.parts) {
      if (differ(part.choice.lists, choice.lists))
        refuse("{} and {} name their columns of lists differently", model, shards.path_of(part));
      if (differ(part.choice.grid, choice.grid))
        refuse("{} and {} have grids of different shapes", model, shards.path_of(part));
    }
  });
}

/// The type for the IDs of all files, given that of `model`.
IdType id_type_of_all(const Comm& comm, const Shards& shards, IdType type,
                      const std::string& model) {
  bool differ = false;
  comm.agree([&] {
    for (const Input& part : shards.parts)
      differ |= has_columns(part) &&
                common_id_type(type, part.id_type, model, shards.path_of(part)) != type;
  });
  return comm.any(differ) ? IdType::usual : type;
}

/// The names of the first file that has any. Throws InputError if another has others.
Strings common_names(const Comm& comm, const Shards& shards) {
  const std::vector<Input>& parts = shards.parts;
  const auto named = std::ranges::find_if(
      parts, [](const Input& part) { return has_columns(part) && !part.choice.names.empty(); });
  const int root = comm.min(named != parts.end() ? comm.rank() : comm.size());
  Index file = shards.first_file + (named - parts.begin());
  if (root < comm.size()) comm.broadcast(file, root);
  Strings names = broadcast(comm, comm.rank() == root ? named->choice.names : Strings(), root);
  comm.agree([&] {
    for (const Input& part : parts) {
      const Strings& own = part.choice.names;
      if (own.empty() || own == names) continue;
      if (has_columns(part))
        refuse("{} and {} name their columns differently; `columns` takes them by name",
               shards.paths[file], shards.path_of(part));
      const auto is_there = [&](const std::string& name) {
        return std::ranges::count(own, name) > 0;
      };
      if (names.empty() || !std::ranges::all_of(names, is_there))
        refuse("{} has no rows of numbers, and is not just the header of the other files",
               shards.path_of(part));
    }
  });
  return names;
}

/// The first file's notes, and those of the first that was read in another way.
Strings gather_notes(const Comm& comm, const Shards& shards, Strings notes) {
  const std::vector<Input>& parts = shards.parts;
  const auto odd = std::ranges::find_if(
      parts, [&](const Input& part) { return !part.notes.empty() && part.notes != notes; });
  if (const int root = comm.min(odd != parts.end() ? comm.rank() : comm.size());
      root < comm.size()) {
    Strings others = comm.rank() == root ? odd->notes : Strings();
    for (std::string& note : others) note.insert(0, "in " + shards.path_of(*odd) + ", ");
    for (std::string& note : broadcast(comm, others, root)) notes.push_back(std::move(note));
  }
  // A shell puts part-10 before part-2.
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto jump = std::ranges::adjacent_find(shards.paths, [&](std::string a, std::string b) {
    return a < b && std::erase_if(a, is_digit) > std::erase_if(b, is_digit) && a == b;
  });
  if (jump != shards.paths.end())
    notes.push_back(
        fmt::format("rows are in the order given, in which {} comes before {}", jump[0], jump[1]));
  return notes;
}

}  // namespace

ShardShape describe_shards(const Source& source, const Shards& shards, Input& whole) {
  const Comm& comm = source.comm;
  const auto [root, first] = find_first(source, shards.parts);
  ShardShape shape = shape_of(*first, shards.first_file + (first - shards.parts.data()));
  comm.broadcast(shape, root);
  shape = check_alike(comm, shards, shape);
  const std::string& model = shards.paths[shape.file];
  whole.notes = gather_notes(comm, shards, broadcast(comm, first->notes, root));
  whole.choice = broadcast(comm, first->choice, root);
  whole.choice.names = common_names(comm, shards);
  whole.format = shape.format;
  whole.is_delimited_text = comm.any(std::ranges::any_of(shards.parts, &Input::is_delimited_text));
  whole.may_be_masked = comm.any(std::ranges::any_of(shards.parts, &Input::may_be_masked));
  check_meanings(comm, shards, whole.choice, model);
  IdType id_type = first->id_type;
  comm.broadcast(id_type, root);
  whole.id_type = id_type_of_all(comm, shards, id_type, model);
  return shape;
}

}  // namespace rowflock::io
