#include "cli/metis_output.hpp"

#include "core/text.hpp"
#include "io/readers.hpp"
#include "storage/staged_files.hpp"

namespace rowflock::cli {

MetisOutput::MetisOutput(const InputOptions& input, Label k, const OutputOptions& output, Run& run)
    : run_(run) {
  if (io::FileKind(input.paths[0]).extension != ".graph") return;
  std::filesystem::path graph = std::filesystem::path(input.paths[0]).filename();
  if (is_one_of(graph.extension().string(), {".gz"})) graph = graph.stem();
  name_ = fmt::format("{}.part.{}", graph.string(), k);
  if (!output.overwrite && !run.folder().resumes() && run.folder().finished_summary().empty())
    refuse_to_replace(MPI_COMM_WORLD, {run.folder().path() / name_});
}

void MetisOutput::write(const Buffer<Label>& labels) const {
  if (!name_.empty()) write_csv(MPI_COMM_WORLD, run_.folder().add(name_), labels, {});
}

}  // namespace rowflock::cli
