#pragma once

#include "comm/comm.hpp"
#include "rowflock/kmeans.hpp"
#include "rowflock/partition.hpp"
#include "rowflock/spectral.hpp"

// What makes a job the same job. Everything is collective.

namespace rowflock::jobs {

/// The kind of a job, and all options and data that decide its result, a line each. An empty
/// line stands for one that is not known.
class Identity {
 public:
  /// Checksums take time, so `facts` is called only when a checkpoint is read or written, and once.
  Identity(std::string job, std::function<std::string()> facts)
      : job_(std::move(job)), find_facts_(std::move(facts)) {}

  const std::string& job() const { return job_; }
  const std::string& facts() const;

  /// Throws InputError, naming the first difference, unless the checkpoint at `path` is of this
  /// job.
  void check(const std::string& saved_job, const std::string& saved_facts,
             const std::string& path) const;

 private:
  std::string job_;
  std::function<std::string()> find_facts_;
  mutable std::string facts_;
};

Identity identify(MPI_Comm comm, DataView points, const KMeansOptions& options,
                  std::optional<Label> most_k);
Identity identify(MPI_Comm comm, DataView points, const NeighborOptions& options);
/// `graph` is a fingerprint, or empty if the checkpoint itself holds the graph.
Identity identify(const std::string& graph, const BisectOptions& options);
Identity identify(const std::string& graph, const PartitionOptions& options);
Identity identify(const std::string& graph, const SpectralOptions& options);

/// A size and checksums in words, by which to know the data again.
std::string fingerprint(const Comm& comm, DataView points);
std::string fingerprint(const Comm& comm, const Graph& graph);

/// Whether these are the facts of a job on dense points.
bool are_of_dense_points(std::string_view facts);

}  // namespace rowflock::jobs
