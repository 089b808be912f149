#pragma once

#include <mpi.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "rowflock/io.hpp"
#include "rowflock/kmeans.hpp"
#include "rowflock/scaling.hpp"

namespace rowflock {

class Lease;
class StagedFiles;

/// The `format_version` in the summary.json of a new run.
constexpr int run_format_version = 2;

/// The folder of one run's results. It holds a complete run exactly when summary.json exists.
/// Everything but the destructor is collective.
class RunFolder {
 public:
  /// An empty `path` takes the first unused rowflock-run-N. Throws InputError, before any work is
  /// done, if the folder is unusable, if another job has it, or if it holds results or a checkpoint
  /// and neither flag is set. With `resume`, finished_summary() tells of a run that is complete.
  RunFolder(MPI_Comm comm, const std::string& path, bool overwrite, bool resume = false);
  ~RunFolder();

  const std::filesystem::path& path() const { return folder_.path; }
  std::filesystem::path checkpoint() const { return path() / "checkpoint.bin"; }

  /// The path at which to write the result that will be called `name`.
  std::string add(const std::string& name);
  const std::vector<std::string>& names() const;

  /// With `resume`: whether there is a checkpoint, and if not, the text of any summary.json.
  bool resumes() const { return resumes_; }
  const std::string& finished_summary() const { return finished_summary_; }

  /// Throws SystemError if this job stood still for so long that another has taken the folder.
  void check_held() const;

  /// Replaces an earlier run's files and the checkpoint by the new ones, and writes summary.json
  /// last. `summary` must list names() under "files": that is how a later run knows what to
  /// replace.
  void finish(const std::string& summary);

 private:
  /// Holds the folder against other jobs. Removes it again if this run made it and left it empty.
  struct Folder {
    Folder(MPI_Comm comm, const std::string& wanted);
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder();

    std::filesystem::path path;
    bool made_here = false;
    std::unique_ptr<Lease> lease;
  };

  MPI_Comm comm_;
  Folder folder_;
  std::unique_ptr<StagedFiles> files_;
  bool resumes_ = false;
  std::string finished_summary_;
};

/// How a run prepared its points, and so how others must be to compare with them.
struct Preparation {
  Metric metric = Metric::euclidean;
  /// The names of the columns, if the input had any.
  std::vector<std::string> columns;
  ReadOptions reading;
  /// Those that it was told to take from an edge list.
  std::vector<std::string> edge_columns;
  /// What was applied to the points once they were read.
  std::optional<Scaling> scaling;
};

/// What predict() needs of a finished run. The same on every rank.
struct SavedRun : Preparation {
  /// The centres of k-means, or the landmarks of spectral clustering, in the units of `scaling`.
  Matrix<double> centers;
  /// The cluster that each stands for.
  std::vector<Label> clusters;
  Label n_clusters = 0;
  bool has_landmarks = false;
  /// In place of `centers`, if it has any columns.
  SparsePoints sparse_landmarks{};
};

/// Reads one whole run, even while another job replaces it, and changes nothing in the folder.
/// Collective. Throws InputError if it holds no complete run that can predict.
SavedRun read_run(MPI_Comm comm, const std::filesystem::path& folder);

struct RunLabels {
  LabelledRows rows;
  Preparation preparation;
};

/// Likewise reads a run's file of labels, with the run's IDs. Unset if the file is not a run's.
std::optional<RunLabels> read_run_labels(MPI_Comm comm, const std::filesystem::path& file);

/// Gives each row the cluster of its nearest centre or landmark. The rows must have been scaled by
/// `run.scaling`, if there is one. Collective.
KMeansResult predict(MPI_Comm comm, DataView points, const SavedRun& run,
                     const PredictOptions& options = {});

}  // namespace rowflock
