#pragma once

#include <sys/types.h>

#include "calls/message.hpp"
#include "core/partition.hpp"

namespace rowflock::calls {

/// Owns a file descriptor.
class Descriptor {
 public:
  /// Takes what a system call has returned. Throws SystemError if that failed.
  Descriptor(int number, std::string_view purpose);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor();

  int get() const { return number_; }

 private:
  int number_;
};

/// One end of a socket between two processes of one user on this machine. Only small notes travel
/// on it. Each end reads arrays straight from the other's memory.
class Channel {
 public:
  static Channel connect(const std::string& name);
  /// Unset if the other end is another user's.
  static std::optional<Channel> accept(const Descriptor& listener);

  int descriptor() const { return socket_.get(); }

  /// Both tell if the other end is gone.
  bool send(const Json& note) const;
  std::optional<Json> receive() const;

  /// Copies rows of an array that the other end has described. Throws SystemError if it cannot.
  void pull(const Array& remote, Range rows, void* into) const;

 private:
  explicit Channel(Descriptor socket);

  Descriptor socket_;
  pid_t peer_ = 0;
  bool is_same_user_ = false;
};

/// A socket that takes connections, and the name that the system has given it.
std::pair<Descriptor, std::string> listen_for_channels();

}  // namespace rowflock::calls
