#include "io/hdf5/create.hpp"

#include "io/hdf5/library.hpp"
#include "storage/file.hpp"

namespace rowflock::io {
namespace {

using namespace hdf5;

Handle element_type(char kind, Index bytes) {
  if (kind == 'f') return Handle(H5Tcopy(bytes == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE));
  if (kind == 'i') return Handle(H5Tcopy(bytes == 4 ? H5T_NATIVE_INT32 : H5T_NATIVE_INT64));
  Handle text(H5Tcopy(H5T_C_S1));
  H5Tset_size(text, bytes);
  H5Tset_cset(text, H5T_CSET_UTF8);
  H5Tset_strpad(text, H5T_STR_NULLPAD);
  return text;
}

}  // namespace

Index create_hdf5(const std::string& path, const std::string& dataset, char kind, Index item_bytes,
                  const std::vector<Index>& shape) {
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  // HDF5 cannot close a file that it failed to write, so a full disk had better show before.
  const Index bytes = std::accumulate(shape.begin(), shape.end(), item_bytes, std::multiplies());
  File::open_for_writing(path, true).write(bytes, Buffer<std::byte>(16 << 10, std::byte{}));

  const Silence silence;
  const auto checked = [&](auto result) {
    if (result < 0) throw SystemError(fmt::format("cannot write {}: {}", path, last_failure()));
    return result;
  };
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(access, false, true);
  const Handle properties(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER);
  H5Pset_obj_track_times(properties, false);  // equal results are then equal files
  const Handle space(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
  const Handle type = element_type(kind, item_bytes);
  const Handle file(checked(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access)));
  const Handle made(checked(
      H5Dcreate2(file, dataset.c_str(), type, space, H5P_DEFAULT, properties, H5P_DEFAULT)));
  checked(H5Fflush(file, H5F_SCOPE_LOCAL));
  return bytes > 0 ? checked(static_cast<Index>(H5Dget_offset(made))) : 0;
}

}  // namespace rowflock::io
