#pragma once

#include <hdf5.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/partition.hpp"

// The calls of the HDF5 library that the readers share. Each rank opens a file by itself and reads
// its own hyperslab, which suits chunked and compressed datasets too, and leaves no rank waiting
// inside HDF5 when another fails. Nothing here is collective.

namespace rowflock::io::hdf5 {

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
std::string last_failure();

/// Opens a file for reading, with a lock if its file system has them. Throws InputError.
Handle open_file(const std::string& path);

/// Invalid if there is no such dataset.
Handle open_dataset(hid_t parent, const std::string& name);

std::vector<Index> shape_of(hid_t dataset, const std::string& path);

/// An attribute's values, or none. One that holds text is empty too.
std::vector<double> numbers_in(hid_t object, const char* attribute);
std::optional<std::string> text_in(hid_t object, const char* attribute);

/// Reads a range of each axis, and returns how many values that is. Throws InputError, about
/// `path`.
Index read_box(hid_t dataset, const std::string& path, std::span<const Range> box, hid_t type,
               void* out);
inline void read_slab(hid_t dataset, const std::string& path, Range range, hid_t type, void* out) {
  read_box(dataset, path, std::span(&range, 1), type, out);
}

Handle open_object(hid_t parent, const std::string& name);

/// The file that holds it, to which an external link may have led.
std::string file_of(hid_t object);

/// Throws InputError unless all of the dataset can be read. HDF5 itself would put the fill value
/// in place of a virtual dataset's missing source.
void check_readable(hid_t dataset, const std::string& path);

/// From a call that fills a buffer and returns the length.
template <class Get>
std::string name_from(Get get) {
  std::string name(std::max<ssize_t>(get(nullptr, 0), 0), '\0');
  get(name.data(), name.size() + 1);
  return name;
}

}  // namespace rowflock::io::hdf5
