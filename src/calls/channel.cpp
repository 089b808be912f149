#include "calls/channel.hpp"

#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>

namespace rowflock::calls {
namespace {

[[noreturn]] void fail(std::string_view purpose) {
  throw SystemError(fmt::format("cannot {}: {}", purpose, std::strerror(errno)));
}

Descriptor new_socket() {
  return {socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "open a socket"};
}

/// Repeats `move(bytes done)` until all are. Returns false if it moves none.
template <class Move>
bool move_all(std::size_t size, Move move) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t moved = move(done);
    if (moved == 0 || (moved < 0 && errno != EINTR)) return false;
    done += std::max<ssize_t>(moved, 0);
  }
  return true;
}

}  // namespace

Descriptor::Descriptor(int number, std::string_view purpose) : number_(number) {
  if (number < 0) fail(purpose);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::pair<Descriptor, std::string> listen_for_channels() {
  Descriptor listener = new_socket();
  // Without a path, Linux picks a free name outside the file system, which leaves nothing behind.
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  auto* const any = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  if (bind(listener.get(), any, sizeof(sa_family_t)) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0 || getsockname(listener.get(), any, &size) != 0)
    fail("listen on a socket");
  return {std::move(listener), std::string(address.sun_path + 1, size - sizeof(sa_family_t) - 1)};
}

Channel::Channel(Descriptor socket) : socket_(std::move(socket)) {
  ucred other{};
  socklen_t size = sizeof(other);
  is_same_user_ = getsockopt(socket_.get(), SOL_SOCKET, SO_PEERCRED, &other, &size) == 0 &&
                  other.uid == geteuid();
  peer_ = other.pid;
}

Channel Channel::connect(const std::string& name) {
  Descriptor socket = new_socket();
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  const std::size_t length = name.copy(address.sun_path + 1, sizeof(address.sun_path) - 1);
  if (::connect(socket.get(), reinterpret_cast<sockaddr*>(&address),
                sizeof(sa_family_t) + 1 + length) != 0)
    fail("reach the caller");
  Channel channel(std::move(socket));
  if (!channel.is_same_user_) throw SystemError("the caller is another user's process");
  return channel;
}

std::optional<Channel> Channel::accept(const Descriptor& listener) {
  Channel channel({accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept a connection"});
  if (!channel.is_same_user_) return {};
  return channel;
}

bool Channel::send(const Json& note) const {
  std::string text = note.dump(-1, ' ', false, Json::error_handler_t::replace);
  const std::size_t size = text.size();
  text.insert(0, reinterpret_cast<const char*>(&size), sizeof(size));
  return move_all(text.size(), [&](std::size_t done) {
    return ::send(descriptor(), text.data() + done, text.size() - done, MSG_NOSIGNAL);
  });
}

std::optional<Json> Channel::receive() const {
  const auto fill = [&](char* bytes, std::size_t size) {
    return move_all(
        size, [&](std::size_t done) { return recv(descriptor(), bytes + done, size - done, 0); });
  };
  std::size_t size = 0;
  if (!fill(reinterpret_cast<char*>(&size), sizeof(size))) return {};
  std::string text(size, '\0');
  if (!fill(text.data(), size)) return {};
  return Json::parse(text);
}

void Channel::pull(const Array& remote, Range rows, void* into) const {
  const std::size_t size = rows.size() * remote.row_bytes();
  auto* const from =
      static_cast<std::byte*>(const_cast<void*>(remote.data)) + rows.begin * remote.row_bytes();
  const auto copy = [&](std::size_t done) {
    const iovec here{static_cast<std::byte*>(into) + done, size - done};
    const iovec there{from + done, size - done};
    return process_vm_readv(peer_, &here, 1, &there, 1, 0);
  };
  if (!move_all(size, copy))
    fail("pass arrays between processes, for which the system must allow process_vm_readv");
}

}  // namespace rowflock::calls
