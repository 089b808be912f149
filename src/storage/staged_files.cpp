#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "comm/comm.hpp"
#include "rowflock/run_folder.hpp"

namespace rowflock {

namespace fs = std::filesystem;

StagedFiles::StagedFiles(MPI_Comm caller, const fs::path& folder)
    : comm_(caller), folder_(folder.empty() ? "." : folder) {
  const Comm comm(caller);
  is_root_ = comm.is_root();
  std::string staging = folder_ / ".rowflock-staging-XXXXXX";
  comm.agree([&] {
    if (!is_root_ || mkdtemp(staging.data()) != nullptr) return;
    const std::string cause = std::generic_category().message(errno);
    if (errno == ENOSPC || errno == EDQUOT) {
      throw SystemError(fmt::format("cannot write in {}: {}", folder_.string(), cause));
    }
    refuse("cannot write in {}: {}", folder_.string(), cause);
  });
  comm.broadcast(staging);
  staging_ = staging;
  if (comm.any(!fs::is_directory(staging_))) {
    if (is_root_) fs::remove(staging_);
    refuse("not every rank can see {}; results must go to a shared file system", folder_.string());
  }
}

StagedFiles::~StagedFiles() {
  std::error_code ignored;
  if (is_root_) fs::remove_all(staging_, ignored);
}

std::string StagedFiles::add(const std::string& name) {
  names_.push_back(name);
  return staging_ / name;
}

void StagedFiles::publish(const std::vector<std::string>& outdated) {
  Comm(comm_).agree([&] {
    if (!is_root_) return;
    for (const std::string& name : outdated) fs::remove(folder_ / name);
    for (const std::string& name : names_) fs::rename(staging_ / name, folder_ / name);
  });
}

void refuse_to_replace(MPI_Comm caller, const std::vector<fs::path>& files) {
  const Comm comm(caller);
  comm.agree([&] {
    std::error_code ignored;
    for (const fs::path& file : files) {
      if (comm.is_root() && fs::exists(file, ignored)) {
        refuse("{} exists; pass --overwrite to replace it, or choose another -o", file.string());
      }
    }
  });
}

}  // namespace rowflock
