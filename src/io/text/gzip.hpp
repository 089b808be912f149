#pragma once

#include <memory>
#include <span>
#include <string>

#include "rowflock/buffer.hpp"

struct gzFile_s;

namespace rowflock::io {

/// A gzip file, unpacked from its start. Nothing here is collective.
class GzipStream {
 public:
  explicit GzipStream(std::string path);

  /// Fills `into`, or less of it at the end. Throws InputError if the file is damaged.
  Index read(std::span<char> into);

  void skip(Index bytes);
  Index packed_bytes_used() const;

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

}  // namespace rowflock::io
