// Each rank opens the file by itself and reads its own hyperslab, which suits chunked and
// compressed datasets too, and leaves no rank waiting inside HDF5 when another fails.

#include "io/arrays/hdf5_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hdf5.h>

#include "io/arrays/array.hpp"
#include "storage/file.hpp"

namespace rowflock::io {
namespace {

/// Owns any HDF5 identifier. A failed call gives an invalid one, on which later calls fail too.
class Handle {
 public:
  explicit Handle(hid_t id = H5I_INVALID_HID) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

/// Keeps HDF5 from printing its errors, and then gives the host program its own setting back.
class Silence {
 public:
  Silence() {
    H5Eget_auto2(H5E_DEFAULT, &handler_, &context_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;
  ~Silence() { H5Eset_auto2(H5E_DEFAULT, handler_, context_); }

 private:
  H5E_auto2_t handler_ = nullptr;
  void* context_ = nullptr;
};

/// The innermost cause of the call that has just failed.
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

std::vector<std::string> list_datasets(hid_t file) {
  std::vector<std::string> names;
  const auto note = [](hid_t group, const char* name, const H5L_info_t* link,
                       void* found) -> herr_t {
    if (link->type == H5L_TYPE_HARD && Handle(H5Dopen2(group, name, H5P_DEFAULT)) >= 0)
      static_cast<std::vector<std::string>*>(found)->push_back(std::string("/") + name);
    return 0;
  };
  H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, note, &names);
  return names;
}

Handle open_dataset(const FileKind& kind) {
  File::open(kind.file);  // for its plainer messages
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(access, true, true);  // as far as the file system has locks
  const Handle file(H5Fopen(kind.file.c_str(), H5F_ACC_RDONLY, access));
  if (file < 0) refuse("{} cannot be opened as HDF5: {}", kind.file, last_failure());
  if (Handle named(H5Dopen2(file, kind.dataset.c_str(), H5P_DEFAULT)); named >= 0) return named;

  std::vector<std::string> names = list_datasets(file);
  if (names.empty()) refuse("{} holds no dataset", kind.file);
  if (names.size() == 1 && kind.dataset.empty())
    return Handle(H5Dopen2(file, names[0].c_str(), H5P_DEFAULT));
  if (constexpr std::size_t most = 40; names.size() > most) {
    names.resize(most);
    names.emplace_back("…");
  }
  refuse("{} {}; name one of {}, as in {}:{}", kind.file,
         kind.dataset.empty() ? "holds several datasets" : "has no dataset " + kind.dataset,
         fmt::join(names, ", "), kind.file, names[0]);
}

ArrayLayout find_layout(const std::string& path, hid_t dataset) {
  const Handle type(H5Dget_type(dataset));
  const H5T_class_t kind = H5Tget_class(type);
  if (kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM)
    refuse("{} does not hold plain real numbers; save it with .astype('float64')", path);
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int axes =
      H5Sget_simple_extent_dims(Handle(H5Dget_space(dataset)), extents.data(), nullptr);
  ArrayLayout layout{{}, fits_float(kind == H5T_FLOAT, static_cast<Index>(H5Tget_size(type)))};
  for (int axis = 0; axis < axes; ++axis)
    layout.shape.push_back(narrow<Index>(extents[axis], path + ": an extent"));

  const Handle properties(H5Dget_create_plist(dataset));
  if (H5Pget_layout(properties) == H5D_CHUNKED &&
      H5Pget_chunk(properties, H5S_MAX_RANK, extents.data()) > 0)
    layout.grain = static_cast<Index>(std::clamp<hsize_t>(extents[0], 1, 1U << 31U));
  for (int i = 0; i < H5Pget_nfilters(properties); ++i) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter = H5Pget_filter2(properties, i, nullptr, nullptr, nullptr,
                                               name.size() - 1, name.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    refuse(
        "{} is compressed with '{}', which this HDF5 lacks; save it with gzip, or set "
        "HDF5_PLUGIN_PATH",
        path, name.data());
  }
  return layout;
}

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

Input read_hdf5(const Source& source) {
  const Silence silence;
  Handle dataset;
  ArrayLayout layout;
  source.comm.agree([&] {
    dataset = open_dataset(FileKind(source.path));
    layout = find_layout(source.path, dataset);
  });
  Input input = read_array(source, layout, [&](Range rows, ArrayDestination destination) {
    const std::array<hsize_t, 2> start{static_cast<hsize_t>(rows.begin), 0};
    const std::array count{static_cast<hsize_t>(rows.size()), static_cast<hsize_t>(layout.cols())};
    const Handle in_memory(
        H5Screate_simple(static_cast<int>(layout.shape.size()), count.data(), nullptr));
    const Handle in_file(H5Dget_space(dataset));
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
    void* const out = std::visit([](auto* values) -> void* { return values; }, destination);
    const hid_t type = layout.as_float ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    if (H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, out) >= 0) return;
    refuse("{} is damaged between rows {} and {}: {}", source.path, rows.begin, rows.end,
           last_failure());
  });
  input.format = Format::h5;
  return input;
}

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
