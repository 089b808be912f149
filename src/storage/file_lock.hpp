#pragma once

#include <filesystem>
#include <memory>

namespace rowflock {

/// A file that one process holds at a time. The system lets go of it when the process dies.
class FileLock {
 public:
  /// Null if another process holds it. Throws std::system_error if the file cannot be made.
  static std::unique_ptr<FileLock> take(const std::filesystem::path& path);

  FileLock(std::filesystem::path path, int descriptor)
      : path_(std::move(path)), descriptor_(descriptor) {}
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  /// Removes the file.
  ~FileLock();

  /// False on a file system without locks, where nothing keeps others out.
  bool is_exclusive() const { return exclusive_; }

 private:
  std::filesystem::path path_;
  int descriptor_;
  bool exclusive_ = false;
};

}  // namespace rowflock
