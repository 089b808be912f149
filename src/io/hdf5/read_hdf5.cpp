// Finds the array that a path names in an HDF5 file.

#include <fmt/ranges.h>

#include "comm/strings.hpp"
#include "io/column_choice.hpp"
#include "io/hdf5/dense.hpp"
#include "io/hdf5/sparse.hpp"

namespace rowflock::io {
namespace {

using namespace hdf5;

/// What a short ID takes as a string.
constexpr double id_bytes = 80;

std::string name_of(hid_t object) {
  return name_from([&](char* name, std::size_t size) { return H5Iget_name(object, name, size); });
}

bool is_part_of_sparse_group(hid_t file, const std::string& name) {
  const std::size_t slash = name.rfind('/');
  const std::string part = name.substr(slash + 1);
  const bool is_part =
      part == "data" || part == "indices" || part == "indptr" || part == "ir" || part == "jc";
  return is_part &&
         is_sparse_group(open_object(file, fmt::format("/{}", name.substr(0, slash + 1))));
}

bool is_array(hid_t object) {
  return H5Iget_type(object) == H5I_DATASET || is_sparse_group(object);
}

std::vector<std::string> list_arrays(hid_t file) {
  std::vector<std::string> names;
  if (is_sparse_group(open_object(file, "/"))) names.emplace_back("/");
  const auto note = [](hid_t root, const char* name, const H5L_info_t* link,
                       void* found) -> herr_t {
    // MATLAB keeps the insides of its cells under #refs#.
    if (link->type == H5L_TYPE_HARD && name[0] != '#' && is_array(open_object(root, name)) &&
        !is_part_of_sparse_group(root, name))
      static_cast<std::vector<std::string>*>(found)->push_back(std::string("/") + name);
    return 0;
  };
  H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, note, &names);
  return names;
}

Handle open_array(hid_t file, const FileKind& kind) {
  if (is_part_of_sparse_group(file, kind.dataset))
    refuse("{}:{} is only a part of a sparse matrix; name the group that holds it", kind.file,
           kind.dataset);
  if (Handle named = open_object(file, kind.dataset); named >= 0 && is_array(named)) return named;

  if (const Handle named = open_object(file, kind.dataset);
      named >= 0 && text_in(named, "encoding-type") == "dataframe")
    refuse("{}:{} is a data frame; store its numbers as an array, with .to_numpy()", kind.file,
           kind.dataset);
  const bool is_anndata = text_in(open_object(file, "/"), "encoding-type") == "anndata";
  if (Handle x = open_object(file, "/X"); is_anndata && kind.dataset.empty() && x >= 0) return x;

  std::vector<std::string> names = list_arrays(file);
  if (is_anndata && !kind.dataset.contains("obs/"))
    std::erase_if(names, [](const std::string& name) {
      return name.starts_with("/obs/") || name.starts_with("/var/") || name.starts_with("/uns/");
    });
  if (names.empty()) refuse("{} holds no dataset", kind.file);
  if (names.size() == 1 && kind.dataset.empty()) return open_object(file, names[0]);
  if (constexpr std::size_t most = 40; names.size() > most) {
    names.resize(most);
    names.emplace_back("…");
  }
  refuse("{} {}; name one of {}, as in {}:{}", kind.file,
         kind.dataset.empty() ? "holds several datasets" : "has no dataset " + kind.dataset,
         fmt::join(names, ", "), kind.file, names[0]);
}

}  // namespace

Input read_hdf5(const Source& source) {
  const Comm& comm = source.comm;
  const FileKind kind(source.path);
  const Silence silence;
  ReadOptions options = source.options;
  Handle array;
  AxisNames names;
  Labelling labelling;
  std::string id_array;
  comm.agree([&] {
    const Handle file = open_file(kind.file);
    array = open_array(file, kind);
    names = axis_names(file, kind.file, name_of(array));
    if (options.transpose) std::swap(names.rows, names.columns);
    id_array = take_id_array(options,
                             [&](const std::string& name) { return open_object(file, name) >= 0; });
    if (!id_array.empty())
      names.rows.emplace(open_object(file, id_array), kind.file + ':' + id_array);
    if (!options.id_column.empty()) names.rows.reset();
    labelling.id_bytes = names.rows ? id_bytes : 0;
    if (!names.columns) return;
    if (RowIds texts = names.columns->ids({0, names.columns->size()});
        std::holds_alternative<Strings>(texts))
      labelling.column_names = std::get<Strings>(std::move(texts));
  });
  const Source inner = source.with(options);
  Input input = is_sparse_group(array) ? read_sparse_group(inner, array, labelling)
                                       : read_dense(inner, array, labelling);
  input.format = Format::h5;
  if (!names.rows) return input;
  const auto* graph = std::get_if<Graph>(&input.data);
  const Partition layout = comm.partition(graph != nullptr ? graph->rows() : input.rows().rows());
  if (names.rows->size() != layout.total())
    refuse("{} has {} rows, and {} IDs for them", source.path, layout.total(), names.rows->size());
  comm.agree([&] { input.ids = names.rows->ids(layout.of(comm.rank())); });
  if (!id_array.empty()) input.choice.id_name = id_array;
  source.watch.lap("read");
  return input;
}

RowIds read_hdf5_ids(const Comm& comm, const std::string& path) {
  const Silence silence;
  const FileKind kind(path);
  RowIds ids;
  comm.agree([&] {
    const Column column(open_array(open_file(kind.file), kind), path);
    ids = column.ids(even_share(column.size(), comm.rank(), comm.size()));
  });
  return ids;
}

std::optional<LabelledRows> read_annotation(const Comm& comm, const std::string& path) {
  const Silence silence;
  const FileKind kind(path);
  std::optional<LabelledRows> found;
  comm.agree([&] {
    const Handle file = open_file(kind.file);
    Handle object = open_object(file, kind.dataset);
    if (object < 0) return;
    const std::optional<Column> names = axis_names(file, kind.file, name_of(object)).rows;
    const H5T_class_t type = H5Tget_class(Handle(H5Dget_type(object)));
    if (type == H5T_FLOAT || (!names && type != H5T_STRING)) return;
    const Column column(std::move(object), path);
    const Range mine = even_share(column.size(), comm.rank(), comm.size());
    found = {path, column.labels(mine), names ? names->ids(mine) : RowIds(), names.has_value()};
  });
  return found;
}

}  // namespace rowflock::io
