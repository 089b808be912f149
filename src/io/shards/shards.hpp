#pragma once

// The steps that make one input of several files of points. All are collective.

#include "io/readers.hpp"

namespace rowflock::io {

/// The run of files that this rank has read, each whole or in part.
struct Shards {
  /// Of all ranks' files.
  std::span<const std::string> paths;
  Index first_file;
  std::vector<Input> parts;

  const std::string& path_of(const Input& part) const {
    return paths[first_file + (&part - parts.data())];
  }
};

/// What the files must have in common.
struct ShardShape {
  /// The one that the others are compared with.
  Index file;
  Index dim;
  bool sparse;
  Element element;
  std::size_t id_kind;
  Format format;
};

inline bool has_columns(const Input& part) {
  return part.rows().dim() > 0;
}

/// Each file is read by its own group of ranks, or each rank reads a run of them, so that no file
/// is opened by more ranks than it has work for.
Shards read_own_shards(const Source& source, std::span<const std::string> paths);

/// Sets all of `whole` but its rows and IDs. Throws InputError if the files do not belong together.
ShardShape describe_shards(const Source& source, const Shards& shards, Input& whole);

/// Sets the rows and IDs of `whole`, and frees the parts as it goes.
void join_shards(const Source& source, std::vector<Input> parts, ShardShape shape, Input& whole);

}  // namespace rowflock::io
