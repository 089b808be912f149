#pragma once

#include "io/hdf5/annotations.hpp"
#include "io/hdf5/library.hpp"
#include "io/readers.hpp"

namespace rowflock::io::hdf5 {

/// Whether the object is a group that holds the parts of a compressed sparse matrix.
bool is_sparse_group(hid_t object);

/// Reads one as AnnData or MATLAB stores it. Collective.
Input read_sparse_group(const Source& source, hid_t group, const Labelling& labelling);

}  // namespace rowflock::io::hdf5
