#pragma once

#include <memory>
#include <span>
#include <string>

#include "storage/file.hpp"

struct inflate_state;

namespace rowflock::io {

/// A gzip file, unpacked from its start. Nothing here is collective.
class GzipStream {
 public:
  explicit GzipStream(const std::string& path);
  ~GzipStream();

  /// Fills `into`, or less of it at the end. Throws InputError if the file is damaged.
  Index read(std::span<char> into);

  void skip(Index bytes);
  Index packed_bytes_used() const;

 private:
  void refill();
  void read_header();
  /// A file may be several gzip streams, one after another.
  bool start_next_member();

  File file_;
  std::unique_ptr<inflate_state> state_;
  Buffer<std::uint8_t> packed_;
  Index file_offset_ = 0;
};

}  // namespace rowflock::io
