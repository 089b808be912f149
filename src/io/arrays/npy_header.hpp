#pragma once

#include <bit>
#include <string>
#include <vector>

#include "storage/file.hpp"

namespace rowflock::io {

struct NpyHeader {
  /// NumPy's letter: f, i, u, b, V for raw bytes, or U for little-endian text.
  char kind = 'f';
  Index item_bytes = 0;
  std::endian order = std::endian::native;
  bool fortran_order = false;
  std::vector<Index> shape;
  Index data_offset = 0;
};

/// Throws InputError unless the file holds a whole array of plain numbers.
NpyHeader read_npy_header(const File& file, bool allows_text = false);

/// The bytes that precede a C-ordered array of this machine's `type`, such as "f8".
std::string format_npy_header(std::string_view type, const std::vector<Index>& shape);

}  // namespace rowflock::io
