#include "io/text/gzip.hpp"

#include <zlib.h>

#include "core/check.hpp"

namespace rowflock::io {

GzipStream::GzipStream(std::string path)
    : path_(std::move(path)), file_(gzopen(path_.c_str(), "rbe"), gzclose) {
  if (!file_) refuse("cannot open {}", path_);
  gzbuffer(file_.get(), 64 << 10);
}

Index GzipStream::read(std::span<char> into) {
  const int count = gzread(file_.get(), into.data(), static_cast<unsigned>(into.size()));
  int code = Z_OK;
  gzerror(file_.get(), &code);
  if (code == Z_BUF_ERROR) refuse("{} is cut short: its gzip stream has no end", path_);
  if (code != Z_OK) refuse("{} is damaged: it cannot be unpacked", path_);
  return count;
}

void GzipStream::skip(Index bytes) {
  gzseek(file_.get(), bytes, SEEK_CUR);
}

Index GzipStream::packed_bytes_used() const {
  return gzoffset(file_.get());
}

}  // namespace rowflock::io
