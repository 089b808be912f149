#include <fstream>
#include <nlohmann/json.hpp>

#include "comm/comm.hpp"
#include "rowflock/io.hpp"
#include "rowflock/run_folder.hpp"

namespace rowflock {

SavedRun read_run(MPI_Comm caller, const std::filesystem::path& folder) {
  const Comm comm(caller);
  SavedRun run;
  std::string centers_file;
  comm.agree([&] {
    std::ifstream file(folder / "summary.json");
    if (!file) refuse("{} is not a complete run folder: it has no summary.json", folder.string());
    try {
      const auto summary = nlohmann::json::parse(file);
      if (summary.at("format_version") > run_format_version) {
        refuse("{} was written by a newer rowflock", folder.string());
      }
      if (summary.at("command") != "kmeans") {
        refuse("{} is a run of {}, and predict needs one of kmeans", folder.string(),
               summary.at("command").dump());
      }
      if (summary.at("options").value("metric", "") == "cosine") run.metric = Metric::cosine;
      run.columns = summary.value("columns", run.columns);
      const auto& files = summary.at("files");
      centers_file = std::ranges::count(files.get<std::vector<std::string>>(), "centers.npy") > 0
                         ? "centers.npy"
                         : "centers.csv";
    } catch (const nlohmann::json::exception& error) {
      refuse("{}/summary.json is damaged: {}", folder.string(), error.what());
    }
  });
  run.centers = read_replicated(caller, folder / centers_file, {.header = true});
  return run;
}

}  // namespace rowflock
