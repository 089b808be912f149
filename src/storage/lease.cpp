#include "storage/lease.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <fstream>
#include <optional>
#include <sstream>
#include <system_error>

#include "rowflock/error.hpp"

namespace rowflock {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto renewal_interval = 1s;
/// Long enough for a busy file server to answer a live holder.
constexpr auto fatal_silence = 15s;
/// The file's date spares most of that wait, but clocks can differ, so some renewals must be
/// missed.
constexpr auto least_watch = 3s;

/// Opening a file anew is what makes NFS fetch its present content.
std::optional<std::string> content(const fs::path& path) {
  std::ifstream file(path);
  if (!file) return std::nullopt;
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

/// The same word for two processes exactly if they can look each other up by number.
std::string process_table() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code absent;
  return fmt::format("{}/{}/{}", host.data(), boot,
                     fs::read_symlink("/proc/self/ns/pid", absent).string());
}

/// Tells a process from a later one with the same number. Empty if /proc hides it.
std::string start_time(pid_t process) {
  const std::string status = content(fmt::format("/proc/{}/stat", process)).value_or("");
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string field;
  fields >> field;
  if (field == "Z") return "ended";
  constexpr int fields_from_state_to_start = 19;
  for (int i = 0; i < fields_from_state_to_start; ++i) fields >> field;
  return field;
}

/// Unset if the holder is out of this process's sight.
std::optional<bool> is_running(const std::string& lease) {
  std::string table;
  pid_t process = 0;
  std::string started;
  std::istringstream(lease) >> table >> process >> started;
  if (table != process_table() || process <= 0) return std::nullopt;
  if (kill(process, 0) != 0 && errno == ESRCH) return false;
  const std::string found = start_time(process);
  return found.empty() ? std::nullopt : std::optional(found == started);
}

/// Waits for the file to change, for as long as a live holder could take.
bool stays_silent(const fs::path& path, const std::string& lease) {
  std::error_code gone;
  const std::chrono::duration<double> age =
      fs::file_time_type::clock::now() - fs::last_write_time(path, gone);
  const auto deadline =
      std::chrono::steady_clock::now() +
      std::clamp<decltype(fatal_silence - age)>(fatal_silence - age, least_watch, fatal_silence);
  while (content(path) == lease) {
    if (std::chrono::steady_clock::now() > deadline) return true;
    std::this_thread::sleep_for(100ms);
  }
  return false;
}

/// Returns whether the path is worth trying again.
bool remove_if_abandoned(const fs::path& path) {
  const std::optional<std::string> lease = content(path);
  std::error_code absent;
  if (!lease) return !fs::exists(fs::symlink_status(path, absent));
  const std::optional<bool> running = is_running(*lease);
  if (running ? *running : !stays_silent(path, *lease)) return false;
  // Of two that find it abandoned, the slower must not remove the faster one's new file.
  const std::unique_ptr<Lease> turn = Lease::take(path.string() + "+");
  if (turn && content(path) == lease) fs::remove(path);
  return turn != nullptr;
}

}  // namespace

std::unique_ptr<Lease> Lease::take(const fs::path& path) {
  do {
    const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0) return std::unique_ptr<Lease>(new Lease(path, descriptor));
    if (errno != EEXIST) throw std::system_error(errno, std::generic_category());
  } while (remove_if_abandoned(path));
  return nullptr;
}

Lease::Lease(fs::path path, int descriptor)
    : path_(std::move(path)),
      descriptor_(descriptor),
      holder_(fmt::format("{} {} {} ", process_table(), getpid(), start_time(getpid()))) {
  try {
    if (!write(0)) throw std::system_error(errno, std::generic_category());
    renewer_ = std::jthread([this](const std::stop_token& stop) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any alarm;
      const auto stopped = [&] { return stop.stop_requested(); };
      for (unsigned count = 1; !alarm.wait_for(lock, stop, renewal_interval, stopped); ++count) {
        if (write(count)) fdatasync(descriptor_);
      }
    });
  } catch (const std::system_error&) {
    close(descriptor_);
    unlink(path_.c_str());
    throw;
  }
}

Lease::~Lease() {
  renewer_ = {};
  // NFS keeps a file that is removed while open, and with it the folder.
  close(descriptor_);
  if (is_held()) unlink(path_.c_str());
}

bool Lease::is_held() const {
  return content(path_).value_or("").starts_with(holder_);
}

bool Lease::write(unsigned renewals) const {
  // Nothing is allocated: the job must be able to run out of memory while this goes on.
  std::array<char, 512> text{};
  const auto length = fmt::format_to_n(text.data(), text.size(), "{}{}\n", holder_, renewals).size;
  return pwrite(descriptor_, text.data(), std::min(length, text.size()), 0) > 0;
}

void check_held(const Lease& lease, const fs::path& folder) {
  if (lease.is_held()) return;
  throw SystemError(
      fmt::format("another job has taken over {} while this one stood still; nothing was written",
                  folder.string()));
}

}  // namespace rowflock
