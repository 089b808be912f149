#include "storage/staged_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fstream>
#include <random>

#include "storage/file.hpp"
#include "storage/lease.hpp"

namespace rowflock {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view staging_prefix = ".rowflock-staging-";
constexpr const char* lease_name = ".lock";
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
std::unique_ptr<Lease> try_lease(const fs::path& staging) {
  try {
    return Lease::take(staging / lease_name);
  } catch (const std::system_error&) {
    return nullptr;
  }
}

struct Plan {
  std::vector<std::string> outdated;
  std::vector<std::string> fresh;
};

void write_plan(const fs::path& staging, const Plan& plan) {
  std::string text;
  for (const std::string& name : plan.outdated) text += name + '\0';
  text += '\0';
  for (const std::string& name : plan.fresh) text += name + '\0';
  const File draft = File::open_for_writing(staging / ".draft", true);
  draft.write(0, as_bytes(std::span(text)));
  draft.sync();
  fs::rename(draft.path(), staging / plan_name);
}

/// Empty if there is none.
Plan read_plan(const fs::path& staging) {
  std::ifstream file(staging / plan_name);
  Plan plan;
  for (std::string name; std::getline(file, name, '\0') && !name.empty();)
    plan.outdated.push_back(fs::path(name).filename());
  for (std::string name; std::getline(file, name, '\0');)
    plan.fresh.push_back(fs::path(name).filename());
  return plan;
}

/// Takes up where any earlier attempt was cut off.
void follow_plan(const fs::path& staging, const fs::path& folder) {
  const auto [outdated, fresh] = read_plan(staging);
  // Deleting a large file takes long, so the old ones are only moved aside here.
  for (std::size_t i = 0; i < outdated.size(); ++i) {
    const std::string& name = outdated[i];
    const bool replaced = std::ranges::count(fresh, name) > 0 && !fs::exists(staging / name);
    if (!replaced && fs::is_regular_file(folder / name))
      fs::rename(folder / name, staging / fmt::format(".old-{}", i));
  }
  for (const std::string& name : fresh) {
    if (fs::exists(staging / name)) fs::rename(staging / name, folder / name);
  }
  sync_folder(folder);
  fs::remove(staging / plan_name);
}

std::vector<fs::path> staging_folders(const fs::path& folder) {
  std::vector<fs::path> found;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().filename().string().starts_with(staging_prefix) && !entry.is_symlink(ignored))
      found.push_back(entry.path());
  }
  return found;
}

void remove_staging(const fs::path& staging, std::unique_ptr<Lease> lease) {
  std::error_code ignored;
  fs::remove_all(staging, ignored);
  // NFS keeps the folder for as long as a file in it is open.
  lease.reset();
  fs::remove(staging, ignored);
}

void clear_up_after_dead_jobs(const fs::path& folder) {
  for (const fs::path& staging : staging_folders(folder)) {
    std::unique_ptr<Lease> lease = try_lease(staging);
    if (!lease) continue;
    if (fs::exists(staging / plan_name)) follow_plan(staging, folder);
    remove_staging(staging, std::move(lease));
  }
}

/// Unlike mkdtemp's, it is open to whoever may read the results.
fs::path make_staging(const fs::path& folder) {
  std::random_device random;
  std::error_code error;
  fs::path staging = folder / fmt::format("{}{:08x}{:08x}", staging_prefix, random(), random());
  if (!fs::create_directory(staging, error)) refuse_folder(folder, error);
  return staging;
}

}  // namespace

StagedFiles::StagedFiles(MPI_Comm caller, const fs::path& folder)
    : comm_(caller), folder_(folder.empty() ? "." : folder) {
  const Comm comm(caller);
  std::string staging;
  comm.agree([&] {
    if (!comm.is_root()) return;
    clear_up_after_dead_jobs(folder_);
    // Until it is leased, another job may take the new folder for a dead one's.
    for (int attempts_left = 3; !lease_; --attempts_left) {
      staging = make_staging(folder_);
      try {
        lease_ = Lease::take(fs::path(staging) / lease_name);
      } catch (const std::system_error& error) {
        remove_staging(staging, nullptr);
        if (attempts_left == 0) refuse_folder(folder_, error.code());
      }
    }
  });
  comm.broadcast(staging);
  staging_ = staging;
  if (comm.any(!fs::is_directory(staging_))) {
    if (lease_) remove_staging(staging_, std::move(lease_));
    refuse("not every rank can see {}; results must go to a shared file system", folder_.string());
  }
}

StagedFiles::~StagedFiles() {
  std::error_code ignored;
  if (lease_ && !fs::exists(staging_ / plan_name, ignored))
    remove_staging(staging_, std::move(lease_));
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
    check_held(*lease_, folder_);
    write_plan(staging_, {outdated, names_});
    follow_plan(staging_, folder_);
  });
}

fs::path StagedFiles::locate(const fs::path& folder, const std::string& name) {
  std::error_code absent;
  for (const fs::path& staging : staging_folders(folder)) {
    if (std::ranges::count(read_plan(staging).fresh, name) > 0 &&
        fs::exists(staging / name, absent))
      return staging / name;
  }
  return folder / name;
}

void refuse_to_replace(MPI_Comm caller, const std::vector<fs::path>& files) {
  const Comm comm(caller);
  comm.agree([&] {
    std::error_code ignored;
    for (const fs::path& file : files) {
      if (comm.is_root() && fs::exists(file, ignored)) {
        refuse("{} exists; pass `overwrite` to replace it, or choose another `path`",
               file.string());
      }
    }
  });
}

}  // namespace rowflock
