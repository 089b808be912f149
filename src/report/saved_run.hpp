#pragma once

#include "report/whole_run.hpp"
#include "rowflock/spectral.hpp"

// What a run keeps so that it can label new rows.

namespace rowflock {

/// A summary's entries for the columns and the scaling, and the files of landmarks, as read_run()
/// takes them. The last is collective.
nlohmann::json summary_of(const ColumnChoice& choice);
nlohmann::json summary_of(const Scaling& scaling);
void write_landmarks(MPI_Comm comm, const Landmarks& landmarks, RunFolder& folder);

/// read_run(), which also lets `read_more` see the same run.
SavedRun read_model(const Comm& comm, const std::filesystem::path& folder,
                    const std::function<void(const RunFiles&)>& read_more);

}  // namespace rowflock
