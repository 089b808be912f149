#include "rowflock/progress.hpp"

#include <utility>

namespace rowflock {
namespace {

/// A listener is an attribute of its communicator, which MPI hands on to every duplicate.
int attribute_key() {
  static const int key = [] {
    int made = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &made, nullptr);
    return made;
  }();
  return key;
}

}  // namespace

ProgressListener::ProgressListener(MPI_Comm comm, Listen listen)
    : comm_(comm), listen_(std::move(listen)) {
  MPI_Comm_set_attr(comm_, attribute_key(), &listen_);
}

ProgressListener::~ProgressListener() {
  if (of(comm_) == &listen_) MPI_Comm_delete_attr(comm_, attribute_key());
}

const ProgressListener::Listen* ProgressListener::of(MPI_Comm comm) {
  void* listen = nullptr;
  int found = 0;
  MPI_Comm_get_attr(comm, attribute_key(), static_cast<void*>(&listen), &found);
  return found != 0 ? static_cast<const Listen*>(listen) : nullptr;
}

}  // namespace rowflock
