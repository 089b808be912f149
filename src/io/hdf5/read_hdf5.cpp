// Finds the array that a path names in an HDF5 file.

#include <fmt/ranges.h>

#include "io/hdf5/dense.hpp"
#include "io/hdf5/sparse.hpp"

namespace rowflock::io {
namespace {

using namespace hdf5;

Handle open_object(hid_t parent, const std::string& name) {
  return Handle(H5Oopen(parent, name.c_str(), H5P_DEFAULT));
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

Handle open_array(const FileKind& kind) {
  const Handle file = open_file(kind.file);
  if (is_part_of_sparse_group(file, kind.dataset))
    refuse("{}:{} is only a part of a sparse matrix; name the group that holds it", kind.file,
           kind.dataset);
  if (Handle named = open_object(file, kind.dataset); named >= 0 && is_array(named)) return named;

  std::vector<std::string> names = list_arrays(file);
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
  const Silence silence;
  Handle array;
  source.comm.agree([&] { array = open_array(FileKind(source.path)); });
  Input input =
      is_sparse_group(array) ? read_sparse_group(source, array) : read_dense(source, array);
  input.format = Format::h5;
  return input;
}

RowIds read_hdf5_ids(const Comm& comm, const std::string& path) {
  const Silence silence;
  RowIds ids;
  comm.agree([&] {
    const Handle dataset = open_array(FileKind(path));
    const std::vector<Index> shape = shape_of(dataset, path);
    const Handle type(H5Dget_type(dataset));
    const bool is_text = H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) == 0;
    if (shape.size() != 1 || (!is_text && H5Tget_class(type) != H5T_INTEGER))
      refuse("{} holds no IDs", path);
    const Range mine = even_share(shape[0], comm.rank(), comm.size());
    if (!is_text)
      return read_slab(dataset, path, 0, mine, H5T_NATIVE_INT64,
                       ids.emplace<Buffer<Index>>(mine.size()).data());
    Matrix<char> padded(mine.size(), static_cast<Index>(H5Tget_size(type)));
    read_slab(dataset, path, 0, mine, type, padded.values.data());
    auto& names = ids.emplace<std::vector<std::string>>();
    for (Index i = 0; i < padded.rows; ++i)
      names.emplace_back(padded.row(i).begin(), std::ranges::find(padded.row(i), '\0'));
  });
  return ids;
}

}  // namespace rowflock::io
