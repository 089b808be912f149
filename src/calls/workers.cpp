#include "calls/workers.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "launch/local_ranks.hpp"

namespace rowflock::calls {
namespace {

constexpr int patience_milliseconds = 50;
constexpr Index log_bytes = 2000;

[[noreturn]] void rethrow(const Json& answer) {
  const std::string message = answer.at("error");
  if (answer.at("kind") == "input") throw InputError(message);
  if (answer.at("kind") == "convergence") throw ConvergenceError(message);
  throw SystemError(message);
}

}  // namespace

Workers::Workers(const std::string& program, int ranks, const ProgressListener::Listen& listen)
    : owner_(getpid()), log_(memfd_create("rowflock", MFD_CLOEXEC), "make a log") {
  const auto [listener, name] = listen_for_channels();
  launch(program, ranks, name);
  try {
    std::map<int, Channel> by_rank;
    while (std::ssize(by_rank) < ranks) {
      listen({"starting ranks"});
      if (pollfd waiting{listener.get(), POLLIN, 0};
          poll(&waiting, 1, patience_milliseconds) <= 0) {
        if (waitpid(launcher_, nullptr, WNOHANG) == 0) continue;
        launcher_ = 0;
        fail("the ranks did not start");
      }
      std::optional<Channel> channel = Channel::accept(listener);
      if (const auto rank = channel ? channel->receive() : std::nullopt)
        by_rank.emplace(rank->get<int>(), *std::move(channel));
    }
    for (auto& entry : by_rank) channels_.push_back(std::move(entry.second));
  } catch (...) {
    end();
    throw;
  }
}

Workers::~Workers() {
  if (getpid() == owner_) end();
}

void Workers::launch(const std::string& program, int ranks, const std::string& socket_name) {
  const launch::LocalRanks command(ranks, {program, socket_name});
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, log_.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, log_.get(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  // In a session of their own, a Ctrl-C at the caller's prompt does not reach them.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const int error = posix_spawn(&launcher_, command.program(), &files, &attributes,
                                command.arguments(), command.environment());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    throw SystemError(fmt::format("cannot start {}: {}", command.program(), std::strerror(error)));
}

/// A rank ends as soon as its socket does.
void Workers::end() {
  for (const Channel& channel : channels_) shutdown(channel.descriptor(), SHUT_RDWR);
  if (launcher_ != 0)
    std::thread([launcher = launcher_] { waitpid(launcher, nullptr, 0); }).detach();
}

bool Workers::are_ready(int ranks) const {
  const auto has_ended = [](const Channel& channel) {
    pollfd state{channel.descriptor(), POLLIN, 0};
    return poll(&state, 1, 0) != 0;
  };
  return getpid() == owner_ && !is_in_call_ && std::ssize(channels_) == ranks &&
         std::ranges::none_of(channels_, has_ended);
}

Message Workers::perform(const Message& request, const ProgressListener::Listen& listen) {
  // Where only a process's ancestors may read its memory, this lets the ranks do so too.
  prctl(PR_SET_PTRACER, launcher_, 0, 0, 0);
  is_in_call_ = true;
  const Json description = describe(request);
  for (const Channel& channel : channels_) channel.send(description);
  const std::vector<Json> answers = await_answers(listen);
  const bool has_failed = answers[0].contains("error");
  Message result = has_failed ? Message() : collect(answers);
  for (const Channel& channel : channels_) channel.send("collected");
  is_in_call_ = false;
  if (has_failed) rethrow(answers[0]);
  return result;
}

std::vector<Json> Workers::await_answers(const ProgressListener::Listen& listen) const {
  std::vector<Json> answers(channels_.size());
  std::vector<pollfd> waiting;
  for (const Channel& channel : channels_) waiting.push_back({channel.descriptor(), POLLIN, 0});
  std::tuple<std::string, double, std::string, double> latest{"preparing", -1, "", 0};
  while (std::ranges::any_of(answers, &Json::is_null)) {
    listen(std::make_from_tuple<Progress>(latest));
    if (poll(waiting.data(), waiting.size(), patience_milliseconds) <= 0) continue;
    for (std::size_t rank = 0; rank < channels_.size(); ++rank) {
      if (waiting[rank].revents == 0) continue;
      std::optional<Json> note = channels_[rank].receive();
      if (!note) fail("a rank has died, perhaps for lack of memory");
      if (note->is_array()) {
        note->get_to(latest);
      } else if (note->value("kind", "") == "alone") {
        rethrow(*note);
      } else {
        answers[rank] = *std::move(note);
      }
    }
  }
  return answers;
}

Message Workers::collect(const std::vector<Json>& answers) const {
  std::vector<Message> parts;
  for (const Json& answer : answers) parts.push_back(described_by(answer));
  return joined(parts, [&](std::size_t rank, const Array& part, std::byte* out) {
    channels_[rank].pull(part, {0, part.rows}, out);
  });
}

void Workers::fail(std::string_view what) const {
  std::string printed(log_bytes, '\0');
  printed.resize(std::max<Index>(0, pread(log_.get(), printed.data(), printed.size(), 0)));
  throw SystemError(fmt::format("{}{}{}", what, printed.empty() ? "" : ":\n", printed));
}

}  // namespace rowflock::calls
