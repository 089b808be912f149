#pragma once

#include <optional>

#include "comm/strings.hpp"
#include "rowflock/io.hpp"

namespace rowflock::io {

/// IDs that are all integers, spelled the one usual way, are written as integers. Collective.
std::optional<Buffer<Index>> as_integers(const Comm& comm, const Strings& names);

/// Empty if there are none.
Strings as_strings(RowIds ids);

/// The type that holds the IDs of two files. Throws InputError if they are times in different
/// units.
IdType common_id_type(IdType a, IdType b, const std::string& file_a, const std::string& file_b);

}  // namespace rowflock::io
