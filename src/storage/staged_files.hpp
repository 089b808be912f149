#pragma once

#include <mpi.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace rowflock {

class Lease;

/// Files that appear in a folder together or not at all. They are written into a hidden folder
/// inside it, which goes when this object does. Everything but the destructor is collective.
class StagedFiles {
 public:
  /// Clears up after killed jobs: completes a publish() that was under way, and removes files that
  /// had not come that far. Throws InputError if the folder cannot be written to.
  StagedFiles(MPI_Comm comm, const std::filesystem::path& folder);
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  ~StagedFiles();

  /// The path at which to write the file that will be called `name`.
  std::string add(const std::string& name);
  const std::vector<std::string>& names() const { return names_; }

  /// Takes the `outdated` files away, then moves the new ones into place in the order added.
  void publish(const std::vector<std::string>& outdated = {});

  /// Where the file called `name` is. While a publish() is under way, or if its job was killed half
  /// way, that is the new file, wherever it has got to. Changes nothing, and is not collective.
  static std::filesystem::path locate(const std::filesystem::path& folder, const std::string& name);

 private:
  MPI_Comm comm_;
  std::filesystem::path folder_;
  std::filesystem::path staging_;
  /// On the first rank.
  std::unique_ptr<Lease> lease_;
  std::vector<std::string> names_;
};

/// Throws InputError on every rank if one of the files exists. Collective.
void refuse_to_replace(MPI_Comm comm, const std::vector<std::filesystem::path>& files);

}  // namespace rowflock
