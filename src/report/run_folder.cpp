#include "rowflock/run_folder.hpp"

#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

#include "report/summary_keys.hpp"
#include "report/whole_run.hpp"
#include "storage/lease.hpp"
#include "storage/shared_write.hpp"
#include "storage/staged_files.hpp"

namespace rowflock {
namespace {

namespace fs = std::filesystem;

/// Every name that a result file can have.
std::vector<std::string> result_names() {
  std::vector<std::string> names{summary_name,    "graph.mtx",           "landmarks.npy",
                                 "landmarks.mtx", "landmark_labels.npy", "standardized_centers.npy",
                                 "report.html"};
  for (const std::string array : {"labels", "ids", "centers", "fiedler", "embedding", "neighbors",
                                  "memberships", "nearest", "distances"}) {
    for (const char* extension : result_extensions) names.push_back(array + extension);
  }
  return names;
}

/// The files of the run that is in the folder, its summary first.
std::vector<std::string> earlier_files(const fs::path& folder) {
  std::vector<std::string> names{summary_name};
  const auto summary = nlohmann::json::parse(std::ifstream(folder / summary_name), nullptr, false);
  if (!summary.contains(key::files)) return names;
  const std::vector<std::string> known = result_names();
  for (const auto& listed : summary[key::files]) {
    const std::string name = listed.is_string() ? listed.get<std::string>() : "";
    const std::string_view stem =
        std::string_view(name).substr(0, name.find_last_not_of("0123456789") + 1);
    const bool is_partition =
        stem.ends_with(".graph.part.") && stem.size() < name.size() && !name.contains('/');
    if (is_partition || std::ranges::count(known, name) > 0) names.push_back(name);
  }
  return names;
}

/// Returns whether the folder is new.
bool make_folder(const fs::path& path) {
  std::error_code error;
  const bool made = fs::create_directories(path, error);
  if (error) refuse_folder(path, error);
  return made;
}

std::unique_ptr<Lease> lease_folder(const fs::path& path) {
  // The ranks of a job whose launcher was killed live on for a moment.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(3);
  while (std::chrono::steady_clock::now() < deadline) {
    try {
      if (auto lease = Lease::take(path / ".rowflock-lock")) return lease;
    } catch (const std::system_error& error) {
      refuse_folder(path, error.code());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  refuse("{} is in use by another job; choose another `path`", path.string());
}

}  // namespace

RunFolder::Folder::Folder(MPI_Comm caller, const std::string& wanted) {
  const Comm comm(caller);
  std::string name = wanted;
  comm.agree([&] {
    if (!comm.is_root()) return;
    if (!wanted.empty()) made_here = make_folder(name);
    // Making the folder is what claims it, so two jobs that start together get different ones.
    for (int number = 1; wanted.empty() && !made_here; ++number) {
      name = fmt::format("rowflock-run-{}", number);
      made_here = !fs::exists(fs::symlink_status(name)) && make_folder(name);
    }
    lease = lease_folder(name);
  });
  comm.broadcast(name);
  path = name;
}

RunFolder::Folder::~Folder() {
  lease.reset();
  std::error_code not_empty;
  if (made_here) fs::remove(path, not_empty);
}

RunFolder::RunFolder(MPI_Comm caller, const std::string& wanted, bool overwrite, bool resume)
    : comm_(caller),
      folder_(caller, wanted),
      files_(std::make_unique<StagedFiles>(caller, folder_.path)) {
  const Comm comm(caller);
  comm.agree([&] {
    if (!comm.is_root()) return;
    resumes_ = fs::exists(checkpoint());
    if (resumes_ && !resume && !overwrite)
      refuse("{} holds a checkpoint; pass `resume` to go on from it, or `overwrite`",
             path().string());
    resumes_ = resumes_ && resume;
    if (resume && !resumes_ && fs::exists(path() / summary_name)) {
      const File file = File::open(path() / summary_name);
      finished_summary_ = file.read_text(0, file.size());
    }
  });
  comm.broadcast(resumes_);
  comm.broadcast(finished_summary_);
  // A checkpoint beside results is that of a job that was told to replace them.
  if (overwrite || resumes_ || !finished_summary_.empty()) return;
  std::vector<fs::path> results;
  for (const std::string& result : result_names()) results.push_back(path() / result);
  refuse_to_replace(caller, results);
}

RunFolder::~RunFolder() = default;

std::string RunFolder::add(const std::string& name) {
  return files_->add(name);
}

const std::vector<std::string>& RunFolder::names() const {
  return files_->names();
}

void RunFolder::check_held() const {
  Comm(comm_).agree([&] {
    if (folder_.lease) rowflock::check_held(*folder_.lease, path());
  });
}

void RunFolder::finish(const std::string& summary) {
  check_held();
  const Comm comm(comm_);
  write_in_rank_order(comm, add(summary_name), summary, {});
  std::vector<std::string> outdated;
  comm.agree([&] {
    if (comm.is_root()) outdated = earlier_files(path());
  });
  outdated.push_back(checkpoint().filename());
  files_->publish(outdated);
}

}  // namespace rowflock
