#include "report/saved_run.hpp"
#include "comm/repartition.hpp"
#include "core/metric_names.hpp"
#include "report/summary_keys.hpp"
#include "rowflock/run_folder.hpp"

namespace rowflock {
namespace {

Preparation preparation_of(const RunFiles& run) {
  const nlohmann::json& summary = run.summary;
  const nlohmann::json& options = summary.at(key::options);
  Preparation found;
  // predict takes both from the run before it, not from its options.
  if (summary.value(key::metric, options.value("metric", "")) == name_of(Metric::cosine))
    found.metric = Metric::cosine;
  if (options.value("missing", "") == "drop" ||
      (summary.contains(key::dropped) && summary.at(key::command) == "predict"))
    found.reading.missing = Missing::drop;
  if (summary.contains(key::means)) {
    found.reading.missing = Missing::mean;
    summary[key::means].get_to(found.reading.means);
  }
  found.reading.transpose = summary.value(key::transposed, false);
  found.columns = summary.value(key::columns, found.columns);
  if (!summary.contains(key::d) && options.value("columns", nlohmann::json()).is_string())
    found.edge_columns = split_columns(options["columns"]);
  ColumnChoice& choice = found.reading.like.emplace(ColumnChoice{.names = found.columns});
  if (summary.contains(key::chosen)) {
    const auto& chosen = summary[key::chosen];
    choice.width = chosen.at("width");
    chosen.at("features").get_to(choice.features);
    if (chosen.contains("id")) choice.id = chosen["id"].get<Index>();
    choice.id_name = chosen.at("id_name");
    choice.grid = chosen.value("grid", choice.grid);
    choice.lists = chosen.value("lists", choice.lists);
  }
  const auto is_column = [&](Index j) { return j >= 0 && j < choice.width; };
  if (!std::ranges::all_of(choice.features, is_column) || (choice.id && !is_column(*choice.id)))
    refuse("{}/summary.json is damaged: it chooses columns that are not there",
           run.folder.string());
  if (summary.contains(key::standardization))
    found.scaling = {summary[key::standardization].at("offsets"),
                     summary[key::standardization].at("scales")};
  return found;
}

std::string name_of_centers(const RunFiles& run) {
  for (const char* array : {"standardized_centers", "centers", "landmarks"}) {
    if (const auto name = run.file_of(array)) return *name;
  }
  if (run.has("landmarks.mtx")) return "landmarks.mtx";
  refuse("{} cannot predict: that takes a run of kmeans, or of spectral on points",
         run.folder.string());
}

SavedRun model_of(const Comm& comm, const RunFiles& files) {
  const std::string name = name_of_centers(files);
  SavedRun run{preparation_of(files), {}, {}, files.summary.at(key::k)};
  const std::string path = files.path_of(comm, name);
  if (name.ends_with(".mtx")) {
    run.sparse_landmarks = concatenate_rows(
        comm, std::get<SparsePoints>(read_points(comm.raw(), path, {.keep_sparse = true}).data));
  } else {
    run.centers = read_replicated(
        comm.raw(), path,
        {.header = true, .decimal = '.', .columns = {"1-"}, .delimiter = ',', .comments = false});
  }
  const Index count = run.centers.rows + SparseView(run.sparse_landmarks).rows();
  Buffer<Index> clusters = iota<Index>(count);
  run.has_landmarks = name.starts_with("landmarks");
  if (run.has_landmarks)
    clusters =
        comm.concatenate(read_labels(comm.raw(), files.path_of(comm, "landmark_labels.npy")));
  const auto is_cluster = [&](Index label) { return label >= 0 && label < run.n_clusters; };
  if (std::ssize(clusters) != count || !std::ranges::all_of(clusters, is_cluster))
    refuse("{} does not fit the rest of the run", (files.folder / name).string());
  run.clusters.assign(clusters.begin(), clusters.end());
  return run;
}

}  // namespace

nlohmann::json summary_of(const ColumnChoice& choice) {
  nlohmann::json chosen{
      {"width", choice.width}, {"features", choice.features}, {"id_name", choice.id_name}};
  if (choice.id) chosen["id"] = *choice.id;
  if (!choice.lists.empty()) chosen["lists"] = choice.lists;
  if (!choice.grid.empty()) chosen["grid"] = choice.grid;
  return chosen;
}

nlohmann::json summary_of(const Scaling& scaling) {
  return {{"offsets", scaling.offsets}, {"scales", scaling.scales}};
}

void write_landmarks(MPI_Comm comm, const Landmarks& landmarks, RunFolder& folder) {
  if (landmarks.sparse_points.dim > 0) {
    write_matrix_market(comm, folder.add("landmarks.mtx"), landmarks.sparse_points);
  } else {
    std::visit([&](const auto& rows) { write_npy(comm, folder.add("landmarks.npy"), rows); },
               landmarks.points);
  }
  write_npy(comm, folder.add("landmark_labels.npy"), landmarks.labels);
}

SavedRun read_model(const Comm& comm, const std::filesystem::path& folder,
                    const std::function<void(const RunFiles&)>& read_more) {
  SavedRun run;
  const auto read = [&](const RunFiles& files) {
    run = model_of(comm, files);
    read_more(files);
  };
  if (!read_whole_run(comm, folder, read) || run.clusters.empty())
    refuse("{} is not a complete run folder: it has no summary.json of rowflock's",
           folder.string());
  return run;
}

SavedRun read_run(MPI_Comm caller, const std::filesystem::path& folder) {
  return read_model(Comm(caller), folder, [](const RunFiles& /*files*/) {});
}

std::optional<RunLabels> read_run_labels(MPI_Comm caller, const std::filesystem::path& file) {
  if (file.stem() != "labels") return std::nullopt;
  const Comm comm(caller);
  std::optional<RunLabels> found;
  read_whole_run(comm, file.has_parent_path() ? file.parent_path() : ".", [&](const RunFiles& run) {
    found.reset();
    if (!run.has(file.filename())) return;
    found = {read_labelled_rows(caller, run.path_of(comm, file.filename())), preparation_of(run)};
    found->rows.path = file;
    if (const std::string ids = "ids" + file.extension().string(); run.has(ids)) {
      found->rows.ids = read_ids(caller, run.path_of(comm, ids));
      found->rows.ids_are_named = true;
    }
  });
  return found;
}

}  // namespace rowflock
