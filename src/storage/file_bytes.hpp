#pragma once

#include "core/bytes.hpp"
#include "storage/file.hpp"

namespace rowflock {

/// An input that is read again and again, and must stay as it is now.
std::shared_ptr<const Bytes> streamed(File file);

/// A file in TMPDIR, or else in /var/tmp, which unlike /tmp is rarely held in memory.
std::shared_ptr<Scratch> make_scratch_file();

}  // namespace rowflock
