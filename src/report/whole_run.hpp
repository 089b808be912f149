#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>

#include "comm/comm.hpp"
#include "rowflock/run_folder.hpp"

namespace rowflock {

constexpr const char* summary_name = "summary.json";

/// Those of result arrays, in the order of Format.
constexpr std::array result_extensions{".csv", ".npy", ".h5", ".parquet"};

/// The run in a folder, as one job left it.
struct RunFiles {
  std::filesystem::path folder;
  nlohmann::json summary;

  bool has(const std::string& name) const;
  /// The file of a result array, in whichever format it has.
  std::optional<std::string> file_of(const std::string& array) const {
    for (const char* extension : result_extensions)
      if (has(array + extension)) return array + extension;
    return std::nullopt;
  }
  /// The same on every rank. Collective.
  std::string path_of(const Comm& comm, const std::string& name) const;
};

/// Calls `read`, and again for as long as another job has replaced the run meanwhile, so that the
/// last call has seen one whole run. Changes nothing in the folder. Returns false if there is no
/// complete run. Collective, as `read` must be.
bool read_whole_run(const Comm& comm, const std::filesystem::path& folder,
                    const std::function<void(const RunFiles&)>& read);

}  // namespace rowflock
