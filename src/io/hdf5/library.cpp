#include "io/hdf5/library.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "io/arrays/hyperslab.hpp"
#include "storage/file.hpp"

namespace rowflock::io::hdf5 {
namespace {

/// HDF5 overlooks only one of the errors by which a file system says that it has no locks.
bool has_locks(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool answered = flock(descriptor, LOCK_SH | LOCK_NB) == 0 || errno == EWOULDBLOCK;
  close(descriptor);
  return answered;
}

Handle open_attribute(hid_t object, const char* name) {
  return Handle(H5Aexists(object, name) > 0 ? H5Aopen(object, name, H5P_DEFAULT) : H5I_INVALID_HID);
}

}  // namespace

std::string last_failure() {
  std::string cause;
  const auto take_first = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_first, &cause);
  std::erase(cause, '\n');
  return cause;
}

Handle open_file(const std::string& path) {
  File::open(path);  // for its plainer messages
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(access, has_locks(path), true);
  Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
  if (file < 0) refuse("{} cannot be opened as HDF5: {}", path, last_failure());
  return file;
}

Handle open_dataset(hid_t parent, const std::string& name) {
  return Handle(H5Dopen2(parent, name.c_str(), H5P_DEFAULT));
}

std::vector<Index> shape_of(hid_t dataset, const std::string& path) {
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int axes =
      H5Sget_simple_extent_dims(Handle(H5Dget_space(dataset)), extents.data(), nullptr);
  std::vector<Index> shape(std::max(axes, 0));
  for (int axis = 0; axis < axes; ++axis)
    shape[axis] = narrow<Index>(extents[axis], path + ": an extent");
  return shape;
}

std::vector<double> numbers_in(hid_t object, const char* name) {
  const Handle attribute = open_attribute(object, name);
  if (attribute < 0) return {};
  std::vector<double> values(
      std::max<hssize_t>(0, H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute)))));
  if (H5Aread(attribute, H5T_NATIVE_DOUBLE, values.data()) < 0) values.clear();
  return values;
}

std::optional<std::string> text_in(hid_t object, const char* name) {
  const Handle attribute = open_attribute(object, name);
  if (attribute < 0) return std::nullopt;
  const Handle type(H5Aget_type(attribute));
  if (H5Tget_class(type) != H5T_STRING ||
      H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1)
    return std::nullopt;
  if (H5Tis_variable_str(type) > 0) {
    char* stored = nullptr;
    if (H5Aread(attribute, type, static_cast<void*>(&stored)) < 0 || stored == nullptr)
      return std::nullopt;
    std::string text = stored;
    H5free_memory(stored);
    return text;
  }
  std::string text(H5Tget_size(type) + 1, '\0');
  H5Aread(attribute, type, text.data());
  return text.substr(0, text.find('\0'));
}

Handle open_object(hid_t parent, const std::string& name) {
  return Handle(H5Oopen(parent, name.c_str(), H5P_DEFAULT));
}

Index read_box(hid_t dataset, const std::string& path, std::span<const Range> box, hid_t type,
               void* out) {
  const auto [start, count, size] = Hyperslab<hsize_t>(box);
  if (size == 0) return 0;
  const Handle in_memory(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
  const Handle in_file(H5Dget_space(dataset));
  H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
  if (H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, out) >= 0) return size;
  refuse("{} is damaged between rows {} and {}: {}", path, box[0].begin, box[0].end,
         last_failure());
}

}  // namespace rowflock::io::hdf5
