// A libFuzzer target for the parser that ROWFLOCK_FUZZED names by its file extension. Any input
// must be read or refused; the last byte picks the options.

#include <mpi.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "jobs/arrays.hpp"
#include "rowflock/rowflock.hpp"

namespace {

using namespace rowflock;

constexpr std::string_view extension = ROWFLOCK_FUZZED;

/// A name with the right extension for a file in memory.
std::string scratch_file() {
  std::string name = fmt::format("input-{}.{}", getpid(), extension);
  std::filesystem::create_symlink(fmt::format("/proc/self/fd/{}", memfd_create("input", 0)), name);
  return name;
}

ReadOptions options_from(unsigned choice) {
  // A large footprint refuses headers that ask for much memory, as they may with good right.
  ReadOptions options{.symmetrize = (choice & 1U) != 0,
                      .keep_sparse = (choice & 2U) != 0,
                      .footprint = {1e5, 1e6, 1e5, 1e6}};
  if ((choice & 4U) != 0) options.as = Content::points;
  if ((choice & 8U) != 0) options.missing = Missing::drop;
  if ((choice & 16U) != 0) options.columns = {"2-", "1"};
  if ((choice & 48U) == 32) options.id_column = "1";
  if ((choice & 64U) != 0) options.header = (choice & 1U) != 0;
  if ((choice & 128U) != 0) options.decimal = ',';
  if ((choice & 192U) == 192) options.delimiter = ",; \t"[choice & 3U];
  if ((choice & 80U) == 80) options.comments = (choice & 2U) != 0;
  options.vertex_names = (choice & 40U) == 40;
  return options;
}

void read(const std::string& path, unsigned choice) {
  if (extension == "labels") {
    const LabelledRows file = read_labelled_rows(MPI_COMM_SELF, path, choice % 8);
    match_labels(MPI_COMM_SELF, file, std::vector<std::string>{"b", "a"}, 2);
  } else if (extension == "checkpoint") {
    const Comm comm(MPI_COMM_SELF);
    jobs::Archive archive = jobs::Archive::open(comm, path);
    neighbors::State search;
    spectral_clustering::State clustering;
    list_arrays(archive, search);
    list_arrays(archive, clustering);
  } else {
    read_input(MPI_COMM_SELF, path, options_from(choice));
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::string path = [] {
    MPI_Init(nullptr, nullptr);
    return scratch_file();
  }();
  if (size == 0) return 0;
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(data), static_cast<std::streamsize>(size - 1));
  try {
    read(path, data[size - 1]);
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
