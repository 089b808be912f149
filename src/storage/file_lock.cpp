#include "storage/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace rowflock {

std::unique_ptr<FileLock> FileLock::take(const std::filesystem::path& path) {
  while (true) {
    const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor < 0) throw std::system_error(errno, std::generic_category());
    const bool locked = flock(descriptor, LOCK_EX | LOCK_NB) == 0;
    const bool busy = !locked && errno == EWOULDBLOCK;
    // The last holder may have removed the file since it was opened.
    struct stat opened {};
    struct stat named {};
    if (!busy && fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 &&
        opened.st_ino == named.st_ino) {
      auto lock = std::make_unique<FileLock>(path, descriptor);
      lock->exclusive_ = locked;
      return lock;
    }
    close(descriptor);
    if (busy) return nullptr;
  }
}

FileLock::~FileLock() {
  unlink(path_.c_str());
  close(descriptor_);
}

}  // namespace rowflock
