#include "storage/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <optional>
#include <system_error>
#include <utility>

namespace rowflock {
namespace {

std::string last_failure() {
  return std::generic_category().message(errno);
}

[[noreturn]] void fail(std::string_view action, const std::string& path) {
  throw SystemError(fmt::format("cannot {} {}: {}", action, path, last_failure()));
}

std::size_t one_call(std::size_t bytes) {
  return std::min<std::size_t>(bytes, Comm::max_transfer_bytes);
}

}  // namespace

File File::open(const std::string& path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  File file(path, ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), 0);
  struct stat status{};
  if (file.descriptor_ < 0 || fstat(file.descriptor_, &status) != 0) {
    refuse("cannot open {}: {}", path, last_failure());
  }
  if (!S_ISREG(status.st_mode)) {
    refuse("{} is {}", path, S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
  }
  file.size_ = status.st_size;
  return file;
}

File File::open_for_writing(const std::string& path, bool truncate) {
  const int flags = O_WRONLY | O_CLOEXEC | O_CREAT | (truncate ? O_TRUNC : 0);
  const int descriptor = ::open(path.c_str(), flags, 0666);
  if (descriptor < 0) fail("create", path);
  return {path, descriptor, 0};
}

File File::create_unnamed(const std::string& folder) {
  std::string name = folder + "/rowflock-XXXXXX";
  const std::string shown = fmt::format("a scratch file in {} (see TMPDIR)", folder);
  // Network file systems lack O_TMPFILE.
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) fail("create", shown);
  unlink(name.c_str());
  return {shown, descriptor, 0};
}

File::File(std::string path, int descriptor, Index size)
    : path_(std::move(path)), descriptor_(descriptor), size_(size) {}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)),
      descriptor_(std::exchange(other.descriptor_, -1)),
      size_(other.size_) {}

File& File::operator=(File&& other) noexcept {
  std::swap(path_, other.path_);
  std::swap(descriptor_, other.descriptor_);
  size_ = other.size_;
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::read(Index offset, std::span<std::byte> into) const {
  while (!into.empty()) {
    const ssize_t done = pread(descriptor_, into.data(), one_call(into.size()), offset);
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) fail("read", path_);
    if (done == 0) refuse("{} ends early, at byte {}", path_, offset);
    into = into.subspan(done);
    offset += done;
  }
}

void File::read_ahead(Range bytes) const {
  posix_fadvise(descriptor_, bytes.begin, bytes.size(), POSIX_FADV_WILLNEED);
}

std::array<Index, 5> File::stamp() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail("read", path_);
  return {static_cast<Index>(status.st_ino), status.st_size, status.st_mtim.tv_sec,
          status.st_mtim.tv_nsec, status.st_nlink > 0 ? 1 : 0};
}

std::string File::read_text(Index offset, Index limit) const {
  std::string text(std::clamp<Index>(size_ - offset, 0, limit), '\0');
  read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

void File::write(Index offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t done = pwrite(descriptor_, bytes.data(), one_call(bytes.size()), offset);
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) fail("write", path_);
    bytes = bytes.subspan(done);
    offset += done;
  }
}

void File::extend_to(Index size) const {
  if (lseek(descriptor_, 0, SEEK_END) < size && ftruncate(descriptor_, size) != 0)
    fail("write", path_);
}

bool File::was_replaced() const {
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor_, &opened) != 0 || stat(path_.c_str(), &named) != 0 ||
         opened.st_ino != named.st_ino;
}

void File::sync() const {
  if (fdatasync(descriptor_) != 0 && errno != EINVAL) fail("write", path_);
}

void refuse_folder(const std::string& folder, std::error_code cause) {
  const std::string message = fmt::format("cannot write in {}: {}", folder, cause.message());
  for (const int lack : {ENOSPC, EDQUOT, EFBIG, ENOMEM, EAGAIN}) {
    if (cause.value() == lack) throw SystemError(message);
  }
  throw InputError(message);
}

File open_everywhere(const Comm& comm, const std::string& path) {
  std::optional<File> file;
  constexpr int most_attempts = 10;
  for (int attempt = 0; attempt == 0 || comm.any(file->was_replaced()); ++attempt) {
    if (attempt == most_attempts) refuse("{} keeps being replaced", path);
    comm.agree([&] { file = File::open(path); });
  }
  if (comm.min(file->size()) != comm.max(file->size())) {
    refuse("{} has different sizes on different ranks; all must see the same file", path);
  }
  return std::move(*file);
}

}  // namespace rowflock
