#include <fstream>
#include <nlohmann/json.hpp>

#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "points/intake.hpp"
#include "rowflock/io.hpp"
#include "rowflock/run_folder.hpp"

namespace rowflock {
namespace {

void read_preparation(const nlohmann::json& summary, SavedRun& run) {
  ColumnChoice& choice = run.reading.like.emplace(ColumnChoice{.names = run.columns});
  if (summary.contains("chosen")) {
    const auto& chosen = summary["chosen"];
    choice.width = chosen.at("width");
    chosen.at("features").get_to(choice.features);
    if (chosen.contains("id")) choice.id = chosen["id"].get<Index>();
    choice.id_name = chosen.at("id_name");
  }
  if (summary.at("options").value("missing", "") == "drop") run.reading.missing = Missing::drop;
  if (summary.contains("standardization"))
    run.scaling = {summary["standardization"].at("offsets"),
                   summary["standardization"].at("scales")};
}

/// Fills in what the summary tells, and returns the name of the file of centres.
std::string read_summary(const std::filesystem::path& folder, SavedRun& run) {
  std::ifstream file(folder / "summary.json");
  if (!file) refuse("{} is not a complete run folder: it has no summary.json", folder.string());
  try {
    const auto summary = nlohmann::json::parse(file);
    if (summary.at("format_version") > run_format_version)
      refuse("{} was written by a newer rowflock", folder.string());
    const auto files = summary.at("files").get<std::vector<std::string>>();
    for (const char* name : {"standardized_centers.npy", "centers.npy", "centers.csv", "centers.h5",
                             "landmarks.npy"}) {
      if (std::ranges::count(files, name) == 0) continue;
      if (summary.at("options").value("metric", "") == "cosine") run.metric = Metric::cosine;
      run.columns = summary.value("columns", run.columns);
      run.n_clusters = summary.at("k");
      read_preparation(summary, run);
      return name;
    }
  } catch (const nlohmann::json::exception& error) {
    refuse("{}/summary.json is damaged: {}", folder.string(), error.what());
  }
  refuse("{} cannot predict: that takes a run of kmeans, or of spectral on points",
         folder.string());
}

}  // namespace

SavedRun read_run(MPI_Comm caller, const std::filesystem::path& folder) {
  const Comm comm(caller);
  SavedRun run;
  std::string file;
  comm.agree([&] {
    if (comm.is_root()) {
    }
  });
  comm.agree([&] { file = read_summary(folder, run); });
  run.centers = read_replicated(caller, folder / file, {.header = true});
  Buffer<Index> clusters = iota<Index>(run.centers.rows);
  if (file == "landmarks.npy") {
    clusters = comm.concatenate(read_labels(caller, folder / "landmark_labels.npy"));
    if (run.metric == Metric::cosine)
      run.centers = to_doubles(unit_rows(Comm(MPI_COMM_SELF), run.centers));
  }
  const auto is_cluster = [&](Index label) { return label >= 0 && label < run.n_clusters; };
  const ColumnChoice& choice = *run.reading.like;
  const auto is_column = [&](Index j) { return j >= 0 && j < choice.width; };
  if (!std::ranges::all_of(choice.features, is_column) || (choice.id && !is_column(*choice.id)))
    refuse("{}/summary.json is damaged: it chooses columns that are not there", folder.string());
  if (std::ssize(clusters) != run.centers.rows || !std::ranges::all_of(clusters, is_cluster)) {
    refuse("{} does not fit the rest of the run", (folder / file).string());
  }
  run.clusters.assign(clusters.begin(), clusters.end());
  return run;
}

KMeansResult predict(MPI_Comm comm, DataView points, const SavedRun& run) {
  KMeansResult result = predict(comm, points, run.centers, run.metric);
  for (Label& label : result.labels) label = run.clusters[label];
  result.sizes = count_by_label(Comm(comm), result.labels, run.n_clusters);
  return result;
}

}  // namespace rowflock
