#include "rowflock/staged_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>

#include "storage/file.hpp"
#include "storage/file_lock.hpp"

namespace rowflock {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view staging_prefix = ".rowflock-staging-";
constexpr const char* lock_name = ".lock";
/// Once this exists, the new files are whole and will be published, by their job or a later one.
/// It lists the outdated names, then an empty one, then the new ones, each ended by a zero byte.
constexpr const char* plan_name = ".plan";

/// Returns once the folder's entries are on disk, as far as the file system can say.
void sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

/// Null if its job is alive, or if it is another user's or gone.
std::unique_ptr<FileLock> try_lock(const fs::path& staging) {
  try {
    return FileLock::take(staging / lock_name);
  } catch (const std::system_error&) {
    return nullptr;
  }
}

void write_plan(const fs::path& staging, const std::vector<std::string>& outdated,
                const std::vector<std::string>& fresh) {
  std::string text;
  for (const std::string& name : outdated) text += name + '\0';
  text += '\0';
  for (const std::string& name : fresh) text += name + '\0';
  const File draft = File::open_for_writing(staging / ".draft", true);
  draft.write(0, as_bytes(std::span(text)));
  draft.sync();
  fs::rename(draft.path(), staging / plan_name);
}

/// Takes up where any earlier attempt was cut off.
void follow_plan(const fs::path& staging, const fs::path& folder) {
  std::ifstream plan(staging / plan_name);
  std::vector<fs::path> outdated;
  std::vector<fs::path> fresh;
  for (std::string name; std::getline(plan, name, '\0') && !name.empty();)
    outdated.push_back(fs::path(name).filename());
  for (std::string name; std::getline(plan, name, '\0');)
    fresh.push_back(fs::path(name).filename());
  // Deleting a large file takes long, so the old ones are only moved aside here.
  for (std::size_t i = 0; i < outdated.size(); ++i) {
    const fs::path& name = outdated[i];
    const bool replaced = std::ranges::count(fresh, name) > 0 && !fs::exists(staging / name);
    if (!replaced && fs::is_regular_file(folder / name))
      fs::rename(folder / name, staging / fmt::format(".old-{}", i));
  }
  for (const fs::path& name : fresh) {
    if (fs::exists(staging / name)) fs::rename(staging / name, folder / name);
  }
  sync_folder(folder);
  fs::remove(staging / plan_name);
}

}  // namespace

StagedFiles::StagedFiles(MPI_Comm caller, const fs::path& folder)
    : comm_(caller), folder_(folder.empty() ? "." : folder) {
  const Comm comm(caller);
  std::string staging;
  comm.agree([&] {
    if (!comm.is_root()) return;
    recover(folder_);
    // Until it is locked, another job may take the new folder for a dead one's.
    for (int attempt = 0; !lock_; ++attempt) {
      staging = folder_ / (std::string(staging_prefix) + "XXXXXX");
      if (attempt == 3 || mkdtemp(staging.data()) == nullptr)
        refuse_folder(folder_, {errno, std::generic_category()});
      lock_ = try_lock(staging);
    }
  });
  comm.broadcast(staging);
  staging_ = staging;
  if (comm.any(!fs::is_directory(staging_))) {
    if (comm.is_root()) fs::remove_all(staging_);
    refuse("not every rank can see {}; results must go to a shared file system", folder_.string());
  }
}

StagedFiles::~StagedFiles() {
  std::error_code ignored;
  if (!lock_ || fs::exists(staging_ / plan_name, ignored)) return;
  fs::remove_all(staging_, ignored);
  // NFS keeps the folder for as long as a file in it is open.
  lock_.reset();
  fs::remove(staging_, ignored);
}

std::string StagedFiles::add(const std::string& name) {
  names_.push_back(name);
  return staging_ / name;
}

void StagedFiles::publish(const std::vector<std::string>& outdated) {
  const Comm comm(comm_);
  comm.agree([&] {
    if (!comm.is_root()) return;
    for (const std::string& name : names_) {
      if (fs::is_directory(folder_ / name))
        refuse("{} is a folder, and cannot be replaced", (folder_ / name).string());
    }
    write_plan(staging_, outdated, names_);
    follow_plan(staging_, folder_);
  });
}

void StagedFiles::recover(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const fs::path& staging = entry.path();
    if (!staging.filename().string().starts_with(staging_prefix) || entry.is_symlink(ignored))
      continue;
    const auto lock = try_lock(staging);
    if (!lock || !lock->is_exclusive()) continue;
    if (fs::exists(staging / plan_name, ignored)) follow_plan(staging, folder);
    fs::remove_all(staging, ignored);
  }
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
