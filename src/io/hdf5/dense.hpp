#pragma once

#include "io/hdf5/annotations.hpp"
#include "io/hdf5/library.hpp"
#include "io/readers.hpp"

namespace rowflock::io::hdf5 {

/// Reads a dataset as its attributes say: MATLAB's with its axes as MATLAB shows them, and by the
/// CF conventions with its fill values as gaps and its packed values unpacked. Collective.
Input read_dense(const Source& source, hid_t dataset, const Labelling& labelling);

}  // namespace rowflock::io::hdf5
