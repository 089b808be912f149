#pragma once

#include <string>
#include <vector>

#include "rowflock/buffer.hpp"

namespace rowflock::io {

/// Creates a file with one contiguous dataset, and returns the offset at which its elements belong.
/// They are of NumPy's `kind` (i, f, or S for UTF-8), in this machine's byte order.
Index create_hdf5(const std::string& path, const std::string& dataset, char kind, Index item_bytes,
                  const std::vector<Index>& shape);

}  // namespace rowflock::io
