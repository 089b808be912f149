#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <string>
#include <system_error>

#include "comm/comm.hpp"

namespace rowflock {

/// An open file, read and written at given offsets. Nothing here is collective.
class File {
 public:
  /// Throws InputError if there is no readable regular file.
  static File open(const std::string& path);
  /// Creates the file if need be; throws SystemError.
  static File open_for_writing(const std::string& path, bool truncate);

  /// A new file in `folder` that has no name, and so cannot outlast the process.
  static File create_unnamed(const std::string& folder);

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  const std::string& path() const { return path_; }
  Index size() const { return size_; }
  /// Whether the path has come to name another file, or none.
  bool was_replaced() const;

  /// Differs once the file has been written to, replaced or removed.
  std::array<Index, 5> stamp() const;

  void read(Index offset, std::span<std::byte> into) const;
  /// Lets the system fetch these bytes in the background.
  void read_ahead(Range bytes) const;
  /// At most `limit` bytes.
  std::string read_text(Index offset, Index limit) const;
  void write(Index offset, std::span<const std::byte> bytes) const;
  /// Makes the file at least this long.
  void extend_to(Index size) const;
  /// Returns once the bytes are on disk. Network file systems report a full disk only here.
  void sync() const;

 private:
  File(std::string path, int descriptor, Index size);

  std::string path_;
  int descriptor_;
  Index size_;
};

/// Throws SystemError if the disk or the memory is full, and otherwise InputError.
[[noreturn]] void refuse_folder(const std::string& folder, std::error_code cause);

/// File::open on every rank: the same file, even while another job replaces it. Collective.
File open_everywhere(const Comm& comm, const std::string& path);

/// The number stored at `bytes` in the given byte order.
template <class T>
T load(const std::byte* bytes, std::endian order) {
  std::array<std::byte, sizeof(T)> copy{};
  std::memcpy(copy.data(), bytes, sizeof(T));
  if (order != std::endian::native) std::ranges::reverse(copy);
  return std::bit_cast<T>(copy);
}

}  // namespace rowflock
