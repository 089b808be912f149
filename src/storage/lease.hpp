#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <thread>

namespace rowflock {

/// A file that one process of a cluster holds at a time. It needs only exclusive creation, since
/// file locks may be local to a node or absent. The file names its holder, who renews it every
/// second. It is taken over once that process is known to be gone, or has fallen silent.
class Lease {
 public:
  /// Null if a live process holds it. Throws std::system_error if the file cannot be made.
  static std::unique_ptr<Lease> take(const std::filesystem::path& path);

  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  /// False if this process stood still for so long that another took over.
  bool is_held() const;

 private:
  Lease(std::filesystem::path path, int descriptor);
  bool write(unsigned renewals) const;

  std::filesystem::path path_;
  int descriptor_;
  std::string holder_;
  std::jthread renewer_;
};

/// Throws SystemError, about `folder`, if the lease is lost.
void check_held(const Lease& lease, const std::filesystem::path& folder);

}  // namespace rowflock
