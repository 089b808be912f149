#pragma once

#include <mpi.h>

#include <filesystem>
#include <string>
#include <vector>

#include "rowflock/io.hpp"
#include "rowflock/kmeans.hpp"
#include "rowflock/scaling.hpp"

namespace rowflock {

/// The `format_version` in the summary.json of a new run.
constexpr int run_format_version = 2;

/// Files that appear in a folder together or not at all. They are written into a hidden folder
/// inside it, which goes when this object does. Everything but the destructor is collective.
class StagedFiles {
 public:
  /// Throws InputError if the folder cannot be written to.
  StagedFiles(MPI_Comm comm, const std::filesystem::path& folder);
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  ~StagedFiles();

  /// The path at which to write the file that will be called `name`.
  std::string add(const std::string& name);
  const std::vector<std::string>& names() const { return names_; }

  /// Removes the `outdated` files, then moves the new ones into place in the order added.
  void publish(const std::vector<std::string>& outdated = {});

 private:
  MPI_Comm comm_;
  bool is_root_ = false;
  std::filesystem::path folder_;
  std::filesystem::path staging_;
  std::vector<std::string> names_;
};

/// Throws InputError on every rank if one of the files exists. Collective.
void refuse_to_replace(MPI_Comm comm, const std::vector<std::filesystem::path>& files);

/// The folder of one run's results. It holds a complete run exactly when summary.json exists.
/// Everything but the destructor is collective.
class RunFolder {
 public:
  /// An empty `path` takes the first unused rowflock-run-N. Throws InputError, before any work is
  /// done, if the folder is unusable, or holds results and `overwrite` is not set.
  RunFolder(MPI_Comm comm, const std::string& path, bool overwrite);

  const std::filesystem::path& path() const { return folder_.path; }
  StagedFiles& files() { return files_; }

  /// Replaces an earlier run's files by the new ones, and writes summary.json last. `summary`
  /// must list files().names() under "files": that is how a later run knows what to replace.
  void finish(const std::string& summary);

 private:
  /// Removes the folder again if this run made it and left it empty.
  struct Folder {
    Folder(MPI_Comm comm, const std::string& wanted, bool overwrite);
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder();

    std::filesystem::path path;
    bool made_here = false;
  };

  MPI_Comm comm_;
  Folder folder_;
  StagedFiles files_;
};

/// What predict() needs of a finished run. The same on every rank.
struct SavedRun {
  /// The centres of k-means, or the landmarks of spectral clustering.
  Matrix<double> centers;
  /// The cluster that each stands for.
  std::vector<Label> clusters;
  Label n_clusters = 0;
  Metric metric = Metric::euclidean;
  /// The names of the columns, if the input had any.
  std::vector<std::string> columns;
  /// How the input was read, and so how new points should be.
  ReadOptions reading;
  /// What was then applied to the points. `centers` are in the units that this gives.
  std::optional<Scaling> scaling;
};

/// Collective. Throws InputError if the folder holds no complete run that can predict.
SavedRun read_run(MPI_Comm comm, const std::filesystem::path& folder);

/// Gives each row the cluster of its nearest centre or landmark. The rows must have been scaled by
/// `run.scaling`, if there is one. Collective.
KMeansResult predict(MPI_Comm comm, DataView points, const SavedRun& run);

}  // namespace rowflock
