#pragma once

#include "jobs/archive.hpp"

namespace rowflock::jobs {

/// What a checkpoint of format 1 holds, in the terms of format 2, from the file's tail and the
/// offset of its first large array. Throws std::out_of_range if the tail makes no sense.
Contents migrate_format_1(std::string_view tail, Index first_offset);

}  // namespace rowflock::jobs
