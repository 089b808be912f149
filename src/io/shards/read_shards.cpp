// Several files of points as one.

#include "io/shards/shards.hpp"

namespace rowflock::io {
namespace {

/// pandas stores no index for a shard whose rows are numbered from 0, even if the others have one.
void number_unindexed_shards(const Comm& comm, std::vector<Input>& parts) {
  const auto has_numbers = [](const Input& part) {
    return std::holds_alternative<Buffer<Index>>(part.ids);
  };
  if (!comm.any(std::ranges::any_of(parts, has_numbers))) return;
  for (Input& part : parts) {
    if (!part.first_position) continue;
    std::ranges::iota(part.ids.emplace<Buffer<Index>>(part.rows().rows()), *part.first_position);
  }
}

}  // namespace

Input read_shards(const Source& source, std::span<const std::string> paths) {
  for (const std::string& path : paths) {
    const FileKind kind(path);
    const bool named_as_graph = kind.extension == ".mtx" || kind.is_edge_list();
    if (source.options.as == Content::edges ||
        (named_as_graph && source.options.as != Content::points))
      refuse("{} would be read as a graph, and only points can come in several files", path);
  }
  Shards shards = read_own_shards(source, paths);
  number_unindexed_shards(source.comm, shards.parts);
  Input input;
  const ShardShape shape = describe_shards(source, shards, input);
  if (shape.sparse && source.options.as == Content::similarity)
    refuse("{} hold a sparse matrix, and only points can come in several such files", source.path);
  join_shards(source, std::move(shards.parts), shape, input);
  source.watch.lap("read");
  return input;
}

}  // namespace rowflock::io
