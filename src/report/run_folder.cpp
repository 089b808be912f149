#include "rowflock/run_folder.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "storage/file.hpp"

namespace rowflock {
namespace {

namespace fs = std::filesystem;

constexpr const char* summary_name = "summary.json";

/// Every name that a result file can have.
std::vector<std::string> result_names() {
  std::vector<std::string> names{
      summary_name, "graph.mtx", "landmarks.npy", "landmark_labels.npy", "standardized_centers.npy",
      "report.html"};
  for (const std::string array :
       {"labels", "ids", "centers", "fiedler", "embedding", "neighbors", "memberships"}) {
    for (const char* extension : {".csv", ".npy", ".h5"}) names.push_back(array + extension);
  }
  return names;
}

/// The files of the run that is in the folder, its summary first.
std::vector<std::string> earlier_files(const fs::path& folder) {
  std::vector<std::string> names{summary_name};
  const auto summary = nlohmann::json::parse(std::ifstream(folder / summary_name), nullptr, false);
  if (!summary.contains("files")) return names;
  const std::vector<std::string> known = result_names();
  for (const auto& listed : summary["files"]) {
    const std::string name = listed.is_string() ? listed.get<std::string>() : "";
    const bool is_partition =
        name.ends_with(".graph.part.2") && name.find('/') == std::string::npos;
    if (is_partition || std::ranges::count(known, name) > 0) names.push_back(name);
  }
  return names;
}

/// Returns whether the folder is new.
bool make_folder(const fs::path& path) {
  std::error_code error;
  const bool made = fs::create_directories(path, error);
  if (error) refuse("cannot make the run folder {}: {}", path.string(), error.message());
  return made;
}

}  // namespace

RunFolder::Folder::Folder(MPI_Comm caller, const std::string& wanted, bool overwrite) {
  const Comm comm(caller);
  std::string name = wanted;
  if (!wanted.empty() && !overwrite) {
    std::vector<fs::path> results;
    for (const std::string& result : result_names()) results.push_back(fs::path(wanted) / result);
    refuse_to_replace(caller, results);
  }
  comm.agree([&] {
    if (!comm.is_root()) return;
    if (!wanted.empty()) made_here = make_folder(name);
    // Making the folder is what claims it, so two jobs that start together get different ones.
    for (int number = 1; wanted.empty() && !made_here; ++number) {
      name = fmt::format("rowflock-run-{}", number);
      made_here = !fs::exists(fs::symlink_status(name)) && make_folder(name);
    }
  });
  comm.broadcast(name);
  path = name;
}

RunFolder::Folder::~Folder() {
  std::error_code not_empty;
  if (made_here) fs::remove(path, not_empty);
}

RunFolder::RunFolder(MPI_Comm comm, const std::string& path, bool overwrite)
    : comm_(comm), folder_(comm, path, overwrite), files_(comm, folder_.path) {}

void RunFolder::finish(const std::string& summary) {
  const Comm comm(comm_);
  write_in_rank_order(comm, files_.add(summary_name), summary, {});
  std::vector<std::string> outdated;
  comm.agree([&] {
    if (comm.is_root()) outdated = earlier_files(path());
  });
  files_.publish(outdated);
}

}  // namespace rowflock
