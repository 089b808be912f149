// Prediction by a saved run's centres or landmarks.

#include "comm/sums.hpp"
#include "neighbors/sparse_search.hpp"
#include "points/copies.hpp"
#include "rowflock/run_folder.hpp"

namespace rowflock {

KMeansResult predict(MPI_Comm comm, DataView points, const SavedRun& run,
                     const PredictOptions& options) {
  if (options.n_nearest != 0 && run.has_landmarks)
    refuse("`n_nearest` lists centres, which a run of spectral clustering does not have");
  KMeansResult result;
  if (run.has_landmarks) {
    // A point ties with all copies of a landmark, and would be compared with each in full.
    const Comm alone(MPI_COMM_SELF);
    const bool is_sparse = run.sparse_landmarks.dim > 0;
    const std::vector<Local> kept =
        originals(alone, first_equal_rows(alone, is_sparse ? DataView(run.sparse_landmarks)
                                                           : DataView(run.centers)));
    if (is_sparse) {
      result.labels = neighbors::nearest_of_sparse(
          Comm(comm), points, take_rows(run.sparse_landmarks, kept), run.metric);
    } else {
      result = predict(comm, points, take_rows(run.centers, kept), run.metric, options);
    }
    for (Label& label : result.labels) label = kept[label];
  } else {
    result = predict(comm, points, run.centers, run.metric, options);
  }
  for (Label& label : result.labels) label = run.clusters[label];
  result.sizes = count_by_label(Comm(comm), result.labels, run.n_clusters);
  return result;
}

}  // namespace rowflock
