// HDF5 reads what it cannot find as the fill value, and says nothing. These checks come first.

#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "core/check.hpp"
#include "io/hdf5/library.hpp"

namespace rowflock::io::hdf5 {
namespace {

namespace fs = std::filesystem;

/// Virtual datasets may name each other in a circle.
constexpr int deepest_nesting = 16;

/// Looks where HDF5 does, in its order.
fs::path find_source(fs::path name, const fs::path& virtual_file) {
  if (name == ".") return virtual_file;
  std::error_code absent;
  if (name.is_absolute() && fs::exists(name, absent)) return name;
  if (name.is_absolute()) name = name.filename();
  std::vector<fs::path> folders;
  const char* const prefixes = std::getenv("HDF5_VDS_PREFIX");
  std::istringstream list(prefixes != nullptr ? prefixes : "");
  for (std::string prefix; std::getline(list, prefix, ':');) {
    constexpr std::string_view origin = "${ORIGIN}";
    folders.emplace_back(prefix.starts_with(origin)
                             ? fs::absolute(virtual_file).parent_path().string() + "/" +
                                   prefix.substr(origin.size())
                             : prefix);
  }
  folders.insert(folders.end(), {virtual_file.parent_path(), "",
                                 fs::canonical(virtual_file, absent).parent_path()});
  const auto found = std::ranges::find_if(
      folders, [&](const fs::path& folder) { return fs::exists(folder / name, absent); });
  return found != folders.end() ? *found / name : fs::path();
}

void check_filters(hid_t properties, const std::string& path) {
  for (int i = 0; i < H5Pget_nfilters(properties); ++i) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter = H5Pget_filter2(properties, i, nullptr, nullptr, nullptr,
                                               name.size() - 1, name.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    refuse(
        "{} is compressed with '{}', which this HDF5 lacks; save it with gzip, or set "
        "HDF5_PLUGIN_PATH",
        path, name.data());
  }
}

/// Whether the source has all that is taken from it.
bool holds_selection(hid_t source, const std::string& name, hid_t selection, hssize_t wanted) {
  const std::vector<Index> shape = shape_of(source, name);
  if (H5Sget_select_type(selection) == H5S_SEL_ALL)
    return H5Sget_simple_extent_npoints(Handle(H5Dget_space(source))) >= wanted;
  std::array<hsize_t, H5S_MAX_RANK> first{};
  std::array<hsize_t, H5S_MAX_RANK> last{};
  H5Sget_select_bounds(selection, first.data(), last.data());
  return std::equal(shape.begin(), shape.end(), last.begin(),
                    [](Index extent, hsize_t end) { return std::cmp_less(end, extent); });
}

/// Whether the fill value is one that the reader takes for a gap.
bool fills_with_gaps(hid_t dataset, hid_t properties) {
  double fill = 0;
  H5Pget_fill_value(properties, H5T_NATIVE_DOUBLE, &fill);
  return std::isnan(fill) || std::ranges::count(numbers_in(dataset, "_FillValue"), fill) > 0;
}

void check(hid_t dataset, const std::string& path, int depth) {
  const Handle properties(H5Dget_create_plist(dataset));
  check_filters(properties, path);
  if (H5Pget_layout(properties) != H5D_VIRTUAL) return;
  if (depth == deepest_nesting) refuse("{} is a virtual dataset whose sources never end", path);
  std::size_t count = 0;
  H5Pget_virtual_count(properties, &count);
  hssize_t unmapped = H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset)));
  for (std::size_t i = 0; i < count; ++i) {
    std::string file = name_from([&](char* out, std::size_t size) {
      return H5Pget_virtual_filename(properties, i, out, size);
    });
    const std::string name = name_from([&](char* out, std::size_t size) {
      return H5Pget_virtual_dsetname(properties, i, out, size);
    });
    const hssize_t mapped = H5Sget_select_npoints(Handle(H5Pget_virtual_vspace(properties, i)));
    // A mapping without an end reaches only as far as its sources do.
    const bool is_unlimited = mapped < 0;
    unmapped = is_unlimited ? 0 : unmapped - mapped;
    if ((file + name).find("%b") != std::string::npos) continue;
    for (std::size_t at = file.find("%%"); at != std::string::npos; at = file.find("%%", at + 1))
      file.erase(at, 1);

    const fs::path found = find_source(file, file_of(dataset));
    if (found.empty()) refuse("{} is a virtual dataset, and its source {} is missing", path, file);
    const std::string source_path = fmt::format("{}:{}", found.string(), name);
    const Handle source = open_dataset(open_file(found), name);
    if (source < 0)
      refuse("{} is a virtual dataset, and its source {} is missing", path, source_path);
    if (!is_unlimited && !holds_selection(source, source_path,
                                          Handle(H5Pget_virtual_srcspace(properties, i)), mapped))
      refuse("{} is a virtual dataset, and takes more from {} than that holds", path, source_path);
    check(source, source_path, depth + 1);
  }
  if (unmapped > 0 && !fills_with_gaps(dataset, properties))
    refuse("{} is a virtual dataset with no source for {} of its values", path, unmapped);
}

}  // namespace

std::string file_of(hid_t object) {
  return name_from([&](char* out, std::size_t size) { return H5Fget_name(object, out, size); });
}

void check_readable(hid_t dataset, const std::string& path) {
  check(dataset, path, 0);
}

}  // namespace rowflock::io::hdf5
