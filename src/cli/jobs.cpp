#include "cli/jobs.hpp"

#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "comm/comm.hpp"
#include "launch/launcher.hpp"
#include "launch/local_ranks.hpp"

namespace rowflock::cli {
namespace {

/// Most work on a smaller file is done before further ranks would have started.
constexpr std::uintmax_t small_file = 256 << 10;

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

void start_again(int ranks, std::vector<std::string> words) {
  words.insert(words.begin(), std::filesystem::read_symlink("/proc/self/exe"));
  const launch::LocalRanks launcher(ranks, words);
  execve(launcher.program(), launcher.arguments(), launcher.environment());
  fmt::print(stderr, "rowflock: error: cannot start {}: {}\n", launcher.program(),
             std::strerror(errno));
}

}  // namespace rowflock::cli
