#pragma once

#include <mpi.h>

#include <functional>
#include <string_view>

namespace rowflock {

/// How far this rank has come. The texts are literals, and stay valid.
struct Progress {
  std::string_view phase;
  /// The share of the phase's most work that is done; negative if that is not known.
  double fraction = -1;
  /// The name of `value`, such as "loss"; empty if there is none.
  std::string_view measure{};
  double value = 0;
};

/// While this lives, each call on `comm` tells `listen` how far it has come. Any ranks may listen.
/// `listen` is called often, and must neither throw nor communicate.
class ProgressListener {
 public:
  using Listen = std::function<void(const Progress&)>;

  ProgressListener(MPI_Comm comm, Listen listen);
  ProgressListener(const ProgressListener&) = delete;
  ProgressListener& operator=(const ProgressListener&) = delete;
  ~ProgressListener();

  /// The one that listens on `comm`, or on the communicator that it is a duplicate of; or null.
  static const Listen* of(MPI_Comm comm);

 private:
  MPI_Comm comm_;
  Listen listen_;
};

}  // namespace rowflock
