#include "report/whole_run.hpp"

#include <fstream>
#include <sstream>
#include <thread>

#include "report/summary_keys.hpp"
#include "rowflock/run_folder.hpp"
#include "storage/checksum.hpp"
#include "storage/staged_files.hpp"

namespace rowflock {
namespace {

namespace fs = std::filesystem;

constexpr int most_attempts = 100;
constexpr std::chrono::milliseconds pause(10);
/// A file that is being moved can be missed, but not again and again.
constexpr int attempts_before_an_error_counts = 3;

/// A job takes the summary away before any other file, and puts its own last. Summaries hold their
/// times, so two are never alike.
std::string present_summary(const fs::path& folder) {
  std::ostringstream text;
  text << std::ifstream(StagedFiles::locate(folder, summary_name)).rdbuf();
  return text.str();
}

void read_as(const fs::path& folder, const std::string& summary,
             const std::function<void(const RunFiles&)>& read) {
  try {
    const RunFiles run{folder, nlohmann::json::parse(summary)};
    if (!run.summary.contains(key::format_version)) return;  // another program's
    if (run.summary.at(key::format_version) > run_format_version)
      refuse("{} was written by a newer rowflock", folder.string());
    read(run);
  } catch (const nlohmann::json::exception& error) {
    refuse("{}/summary.json is damaged: {}", folder.string(), error.what());
  }
}

}  // namespace

bool RunFiles::has(const std::string& name) const {
  return std::ranges::contains(summary.at(key::files).get<std::vector<std::string>>(), name);
}

std::string RunFiles::path_of(const Comm& comm, const std::string& name) const {
  std::string path = comm.is_root() ? StagedFiles::locate(folder, name).string() : "";
  comm.broadcast(path);
  return path;
}

bool read_whole_run(const Comm& comm, const fs::path& folder,
                    const std::function<void(const RunFiles&)>& read) {
  int failures = 0;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    const std::string summary = present_summary(folder);
    const Index print = checksum(as_bytes(std::span(summary)));
    if (comm.min(print) != comm.max(print)) {
      std::this_thread::sleep_for(pause);
      continue;
    }
    std::exception_ptr failure;
    try {
      if (!summary.empty()) read_as(folder, summary, read);
    } catch (const Error&) {
      failure = std::current_exception();
    }
    if (comm.any(present_summary(folder) != summary)) {
      failures = 0;
    } else if (!failure && !summary.empty()) {
      return true;
    } else if (++failures == attempts_before_an_error_counts) {
      if (failure) std::rethrow_exception(failure);
      return false;
    }
  }
  refuse("{} keeps changing while it is read, or the ranks do not see the same folder",
         folder.string());
}

}  // namespace rowflock
