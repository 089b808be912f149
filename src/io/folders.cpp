// From the paths that a user gives to the files that are read.

#include <filesystem>

#include "comm/strings.hpp"
#include "core/text.hpp"
#include "io/readers.hpp"
#include "storage/file.hpp"

namespace rowflock::io {
namespace {

namespace fs = std::filesystem;

bool is_hidden(const fs::path& path) {
  return path.filename().string().starts_with('.') || path.filename().string().starts_with('_');
}

void list_folder(const fs::path& folder, Strings& files, Strings& notes) {
  std::error_code error;
  const auto has = [&](const char* name) { return fs::exists(folder / name, error); };
  if (has(".zgroup") || has(".zarray") || has("zarr.json"))
    refuse("{} is a Zarr store; save it as NetCDF, HDF5 or .h5ad", folder.string());
  if (has("_delta_log"))
    refuse("{} is a Delta Lake table, whose files include deleted rows; export it as plain Parquet",
           folder.string());
  std::vector<fs::path> found;
  Strings others;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::follow_directory_symlink, error),
       end;
       !error && entry != end; entry.increment(error)) {
    if (is_hidden(entry->path())) {
      entry.disable_recursion_pending();
    } else if (std::error_code broken_link; entry->is_directory(broken_link)) {
      continue;
    } else if (FileKind(entry->path()).is_parquet()) {
      found.push_back(entry->path());
    } else {
      others.push_back(entry->path().filename());
    }
  }
  if (error) refuse("cannot list {}: {}", folder.string(), error.message());
  if (found.empty())
    refuse("{} is a folder without Parquet files; name any other files themselves",
           folder.string());
  std::ranges::sort(found);
  files.append_range(found);
  if (others.empty()) return;
  notes.push_back(fmt::format(
      "only the Parquet files are read, and not {}{}", excerpt(std::ranges::min(others)),
      others.size() > 1 ? fmt::format(" and {} more", others.size() - 1) : ""));
}

/// For a path that names no file, if it shows what was meant.
void refuse_odd_path(const std::string& path) {
  if (path.contains("://"))
    refuse("{} is an address, and only files are read; copy or mount it first", path);
  const std::string before = path.substr(0, path.find(':'));
  if (std::error_code absent; before != path && fs::exists(before, absent)) {
    refuse_other_format(before, File::open(before).read_text(0, 512));
    refuse("{} holds no named arrays, as HDF5 and NetCDF files do; leave out {}", before,
           path.substr(before.size()));
  }
  if (path.contains('*'))
    refuse("cannot open {}: no file has that name, and only the shell expands patterns", path);
}

}  // namespace

Strings files_in(const Comm& comm, std::span<const std::string> paths, Strings& notes) {
  Strings files;
  Strings own_notes;
  comm.agree([&] {
    if (!comm.is_root()) return;
    for (const std::string& path : paths) {
      const FileKind kind(path);
      std::error_code absent;
      if (fs::is_directory(kind.file, absent)) {
        const std::size_t before = files.size();
        list_folder(kind.file, files, own_notes);
        for (std::size_t i = before; !kind.dataset.empty() && i < files.size(); ++i)
          files[i] += ':' + kind.dataset;
        continue;
      }
      if (!fs::exists(kind.file, absent)) refuse_odd_path(kind.file);
      files.push_back(path);
    }
  });
  notes.append_range(concatenate(comm, own_notes));
  return concatenate(comm, files);
}

}  // namespace rowflock::io
