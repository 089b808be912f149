// What a path and a file's first bytes say about it.

#include <filesystem>

#include "core/text.hpp"
#include "io/readers.hpp"
#include "storage/file.hpp"

namespace rowflock::io {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr auto as_csv = "save it as CSV in UTF-8, or as .npy"sv;
constexpr auto as_array = "save its numbers as .npy, HDF5 or Parquet"sv;
constexpr auto with_gzip = "unpack it, or pack it with gzip"sv;

struct Signature {
  std::string_view magic;
  std::string_view kind;
  std::string_view advice = as_array;
  std::size_t offset = 0;
};

constexpr Signature signatures[] = {
    {"\xFF\xFE", "UTF-16 text, not UTF-8", as_csv},
    {"\xFE\xFF", "UTF-16 text, not UTF-8", as_csv},
    {"PK\x03\x04", "a spreadsheet, an .npz, a PyTorch file or another zip archive, not text",
     as_csv},
    {"\xD0\xCF\x11\xE0", "a spreadsheet, not text", as_csv},
    {"PAR1\x15", "a Parquet file, not text", "name it *.parquet, and do not gzip it"},
    {"\x89HDF", "an HDF5 file, not text",
     "name it *.h5, or *.nc if it is NetCDF, and do not gzip it"},
    {"CDF\x01", "a NetCDF file, not text", "name it *.nc, and do not gzip it"},
    {"CDF\x02", "a NetCDF file, not text", "name it *.nc, and do not gzip it"},
    {"CDF\x05", "a NetCDF file, not text", "name it *.nc, and do not gzip it"},
    {"\x93NUMPY", "a NumPy array, not text", "name it *.npy, and do not gzip it"},
    {"BZh91AY", "packed with bzip2", with_gzip},
    {"\xFD\x37zXZ", "packed with xz", with_gzip},
    {"\x28\xB5\x2F\xFD", "packed with zstd", with_gzip},
    {"\x04\x22\x4D\x18", "packed with lz4", with_gzip},
    {"7z\xBC\xAF", "a 7z archive", with_gzip},
    {"ustar\0"sv, "a tar archive", "unpack it", 257},
    {"ustar  \0"sv, "a tar archive", "unpack it", 257},
    {"ARROW1\0"sv, "an Arrow or Feather file"},
    {"FEA1\0"sv, "a Feather file"},
    {"\xFF\xFF\xFF\xFF", "an Arrow stream"},
    {"Obj\x01", "an Avro file"},
    {"SQLite format 3\0"sv, "an SQLite database"},
    {"\0\0\0\0{\""sv, "a safetensors file", as_array, 4},
    {"\x80\x02", "a Python pickle"},
    {"\x80\x03", "a Python pickle"},
    {"\x80\x04", "a Python pickle"},
    {"\x80\x05", "a Python pickle"},
    {"X\n\0\0\0"sv, "an RDS file of R"},
    {"RDX2\n", "an RData file"},
    {"RDX3\n", "an RData file"},
    {"MATLAB 5.0 MAT", "an older MATLAB file", "save it as *.mat with -v7.3"},
    {"\x0E\x03\x13\x01", "an HDF4 file", "convert it to HDF5 or NetCDF"},
    {"II*\0"sv, "a TIFF image"},
    {"MM\0*"sv, "a TIFF image"},
    {"\x89PNG", "a PNG image"},
    {"\xFF\xD8\xFF", "a JPEG image"},
    {"%PDF-", "a PDF document"},
    {"SIMPLE  =  ", "a FITS file"},
};

/// These could also start a line of text.
constexpr Signature binary_signatures[] = {
    {"GRIB", "a GRIB file", "convert it to NetCDF"},
    {"ORC", "an ORC file"},
    {"DUCK", "a DuckDB database", as_array, 8},
    {"GGUF", "a GGUF model"},
    {"PAR1", "a Parquet file, not text", "name it *.parquet"},
};

void refuse_known(const std::string& path, std::string_view head,
                  std::span<const Signature> known) {
  for (const auto& [magic, kind, advice, offset] : known) {
    if (head.substr(std::min(offset, head.size())).starts_with(magic))
      refuse("{} is {}; {}", path, kind, advice);
  }
}

/// Hive and some versions of Spark give their files no extension.
bool starts_as_parquet(const std::string& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable) && File::open(path).read_text(0, 5) == "PAR1\x15";
}

}  // namespace

FileKind::FileKind(const std::string& path) {
  const auto extension_of = [](const fs::path& name) {
    const std::string last = lower_case(name.extension().string());
    return last == ".gz" ? lower_case(name.stem().extension().string()) : last;
  };
  for (auto colon = path.find(':'); colon != std::string::npos; colon = path.find(':', colon + 1)) {
    file = path.substr(0, colon);
    extension = extension_of(file);
    dataset = path.substr(colon + 1);
    const bool is_table = is_one_of(extension, {".csv", ".tsv", ".txt"});
    if (is_hdf5() || is_netcdf() || is_parquet()) return;
    if (std::error_code absent;
        dataset.starts_with('/') &&
        (is_table || (fs::is_directory(file, absent) && !fs::exists(path, absent))))
      return;
  }
  file = path;
  extension = extension_of(file);
  dataset.clear();
}

bool FileKind::is_hdf5() const {
  return is_one_of(extension, {".h5", ".hdf5", ".hdf", ".he5", ".h5ad", ".loom", ".mat"});
}

bool FileKind::is_netcdf() const {
  return is_one_of(extension, {".nc", ".nc3", ".nc4", ".cdf", ".netcdf"});
}

bool FileKind::is_parquet() const {
  return is_one_of(extension, {".parquet", ".parq", ".pq"}) ||
         (extension.empty() && starts_as_parquet(file));
}

bool FileKind::is_vectors() const {
  return is_one_of(extension, {".fvecs", ".bvecs", ".fbin", ".f16bin", ".u8bin", ".i8bin"});
}

void refuse_other_format(const std::string& path, std::string_view head) {
  refuse_known(path, head, signatures);
}

void refuse_unless_text(const std::string& path, std::string_view head) {
  if (is_one_of(FileKind(path).extension, {".ivecs", ".ibin"}))
    refuse("{} lists the neighbours of a benchmark's queries; its points are in another file",
           path);
  refuse_other_format(path, head);
  if (!head.contains('\0')) return;
  refuse_known(path, head, binary_signatures);
  refuse("{} is a binary file of no kind that rowflock knows, or UTF-16; {}", path, as_csv);
}

}  // namespace rowflock::io
