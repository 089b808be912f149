#include "cli/jobs.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "cli/signals.hpp"
#include "comm/comm.hpp"
#include "launch/launcher.hpp"
#include "launch/local_ranks.hpp"

namespace rowflock::cli {
namespace {

/// Most work on a smaller file is done before further ranks would have started.
constexpr std::uintmax_t small_file = 256 << 10;
constexpr unsigned waiting_microseconds = 3000;
constexpr const char* terminal_variable = "ROWFLOCK_TERMINAL";

bool has_small_input(const Options& options) {
  const Json input = options.values().value("input", Json());
  std::error_code is_no_plain_file;
  return input.is_string() &&
         std::filesystem::file_size(input.get<std::string>(), is_no_plain_file) < small_file;
}

}  // namespace

void ask_for_ranks(const std::string& jobs, const Options& options) {
  if (jobs.empty()) return;
  const std::optional<int> wanted = parse_or_auto<int>("-j", jobs, "all");
  if (wanted.value_or(1) < 1) refuse("-j takes a number from 1, or all, not {}", *wanted);
  if (launch::is_launched()) {
    const int ranks = Comm(MPI_COMM_WORLD).size();
    if (wanted.value_or(ranks) != ranks)
      refuse("-j {} does not apply under a launcher, which has started {}", *wanted, ranks);
    return;
  }
  const int count = wanted.value_or(has_small_input(options) ? 1 : launch::available_cores());
  if (count > 1) throw NeedsRanks(count);
}

int run_on_ranks(int ranks, std::vector<std::string> words) {
  words.insert(words.begin(), std::filesystem::read_symlink("/proc/self/exe"));
  if (const char* const terminal = ttyname(STDERR_FILENO)) setenv(terminal_variable, terminal, 1);
  const launch::LocalRanks launcher(ranks, words);
  const pid_t child = fork();
  if (child == 0) {
    // mpirun answers a Ctrl-C by killing the ranks, so it gets none, and ends with this process.
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    execve(launcher.program(), launcher.arguments(), launcher.environment());
  }
  if (child <= 0) {
    fmt::print(stderr, "rowflock: error: cannot start {}: {}\n", launcher.program(),
               std::strerror(errno));
    std::_Exit(EXIT_FAILURE);
  }
  int status = 0;
  for (bool has_asked = false; waitpid(child, &status, WNOHANG) == 0;
       usleep(waiting_microseconds)) {
    if (stop_requested() && !std::exchange(has_asked, true)) kill(child, SIGUSR1);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

void attach_to_terminal() {
  const auto terminal = launch::environment(terminal_variable);
  const int opened = terminal ? open(terminal->c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC) : -1;
  if (opened < 0) return;
  dup2(opened, STDERR_FILENO);
  close(opened);
}

}  // namespace rowflock::cli
