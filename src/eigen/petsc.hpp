#pragma once

#include <slepceps.h>

#include <string>
#include <utility>
#include <vector>

#include "comm/comm.hpp"

namespace rowflock::eigen {

/// Throws if a PETSc or SLEPc call failed. That may have happened on one rank alone, so the
/// exception is not a rowflock::Error.
void check(PetscErrorCode code);

/// The move-only owner of a PETSc or SLEPc object. Destroying one is collective.
template <class Handle, PetscErrorCode (*Destroy)(Handle*)>
class Owner {
 public:
  Owner() = default;
  Owner(Owner&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Owner& operator=(Owner&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owner() {
    if (!is_failing_alone()) static_cast<void>(Destroy(&handle_));
  }

  operator Handle() const { return handle_; }
  /// For the function that creates the object.
  Handle* out() { return &handle_; }

 private:
  Handle handle_ = nullptr;
};

using OwnedVec = Owner<Vec, VecDestroy>;
using OwnedMat = Owner<Mat, MatDestroy>;
using OwnedEps = Owner<EPS, EPSDestroy>;

/// This rank's entries of a vector, for as long as this lives.
template <class Scalar, PetscErrorCode (*Get)(Vec, Scalar**),
          PetscErrorCode (*Restore)(Vec, Scalar**)>
class EntriesOf {
 public:
  explicit EntriesOf(Vec vector) : vector_(vector) { check(Get(vector, &entries_)); }
  EntriesOf(const EntriesOf&) = delete;
  EntriesOf& operator=(const EntriesOf&) = delete;
  ~EntriesOf() { static_cast<void>(Restore(vector_, &entries_)); }

  Scalar& operator[](Index i) const { return entries_[i]; }

 private:
  Vec vector_;
  Scalar* entries_ = nullptr;
};

using Entries = EntriesOf<PetscScalar, VecGetArray, VecRestoreArray>;
using ConstEntries = EntriesOf<const PetscScalar, VecGetArrayRead, VecRestoreArrayRead>;

/// Runs work that PETSc has called. No exception may pass through C, so one is held until check()
/// sees the code that this returns.
PetscErrorCode calling_back(const std::function<void()>& work) noexcept;

/// PETSc and SLEPc, for as long as this lives, with `arguments` in force and errors returned
/// instead of printed. If the host program has started them they are left running. Collective.
class Session {
 public:
  Session(const Comm& comm, std::vector<std::string> arguments);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

 private:
  /// PETSc keeps pointers to these.
  std::vector<std::string> words_;
  std::vector<char*> argv_;
  MPI_Comm previous_world_;
  bool started_slepc_ = false;
  /// The options in force, if PETSc is the host's.
  PetscOptions options_ = nullptr;
};

}  // namespace rowflock::eigen
