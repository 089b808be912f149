#include "calls/run_folders.hpp"

#include "calls/arguments.hpp"
#include "comm/sums.hpp"
#include "report/saved_run.hpp"
#include "report/summary_keys.hpp"
#include "rowflock/report.hpp"
#include "rowflock/version.hpp"
#include "storage/shared_write.hpp"

namespace rowflock::calls {
namespace {

void write_model(const Comm& comm, SavedRun model, RunFolder& folder, Json& summary) {
  if (model.scaling) summary[key::standardization] = summary_of(*model.scaling);
  if (!model.reading.means.empty()) summary[key::means] = model.reading.means;
  const auto write = [&](const std::string& name, const ArrayView& array) {
    write_npy(comm.raw(), folder.add(name), array);
  };
  if (model.has_landmarks)
    return write_landmarks(comm.raw(),
                           {.points = std::move(model.centers),
                            .labels = Buffer<Label>(std::from_range, model.clusters),
                            .sparse_points = std::move(model.sparse_landmarks)},
                           folder);
  if (model.scaling) {
    write("standardized_centers.npy", model.centers);
    model.scaling->undo(model.centers);
  }
  write("centers.npy", model.centers);
}

}  // namespace

Message load_run(const Message& request) {
  const Comm comm(MPI_COMM_SELF);
  const std::filesystem::path folder = request.fields.at("path").get<std::string>();
  Message result;
  SavedRun model = read_model(comm, folder, [&](const RunFiles& run) {
    result = {};
    result.fields["summary"] = run.summary;
    if (const auto name = run.file_of("labels"))
      result.add_spread("labels", read_labels(comm.raw(), run.path_of(comm, *name)));
  });
  if (!model.has_landmarks) {
    Matrix<double> centers = model.centers;
    if (model.scaling) model.scaling->undo(centers);
    result.arrays["centers"] = Array::of(std::move(centers));
  }
  add_model(std::move(model), result);
  return result;
}

Message save_run(const Message& request) {
  const Comm comm(MPI_COMM_SELF);
  const SavedRun model = model_of(request);
  RunFolder folder(comm.raw(), request.fields.at("path"), request.fields.at("overwrite"));
  Json summary = request.fields.at("summary");
  summary.update({{key::format_version, run_format_version},
                  {"version", version()},
                  {key::command, model.has_landmarks ? "spectral" : "kmeans"},
                  {key::k, model.n_clusters},
                  {key::d, std::max(model.centers.cols, model.sparse_landmarks.dim)},
                  {key::metric, request.fields.at("metric")}});
  write_model(comm, model, folder, summary);
  if (request.arrays.contains("labels")) {
    const Buffer<Label> labels(std::from_range, request.values<Label>("labels"));
    write_npy(comm.raw(), folder.add("labels.npy"), labels);
    summary[key::n] = labels.size();
    summary[key::sizes] = count_by_label(comm, labels, model.n_clusters);
  }
  write_in_rank_order(comm, folder.add("report.html"), report_page(summary.dump(), {}), {});
  summary[key::files] = folder.names();
  folder.finish(summary.dump(2) + '\n');
  return {};
}

}  // namespace rowflock::calls
