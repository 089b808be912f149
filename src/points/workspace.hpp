#pragma once

#include <cmath>
#include <exception>
#include <optional>
#include <utility>

#include "comm/comm.hpp"
#include "core/bytes.hpp"
#include "points/blocks.hpp"

namespace rowflock {

/// The memory that a rank can spare for what only saves time: samples, rows on a grid, bounds and
/// sums. What gets none is put into a scratch file or computed again, so no result depends on it.
class Workspace {
 public:
  /// Bytes that are in use until this goes. It must not outlive the workspace.
  class Claim {
   public:
    Claim() = default;
    Claim(Workspace& owner, double bytes) : owner_(&owner), bytes_(bytes) { owner.spare_ -= bytes; }
    Claim(Claim&& other) noexcept { *this = std::move(other); }
    Claim& operator=(Claim&& other) noexcept {
      std::swap(owner_, other.owner_);
      std::swap(bytes_, other.bytes_);
      return *this;
    }
    ~Claim() {
      if (owner_ != nullptr) owner_->spare_ += bytes_;
    }

   private:
    Workspace* owner_ = nullptr;
    double bytes_ = 0;
  };

  /// Without a limit.
  Workspace() = default;
  /// `for_samples` of the spare bytes serve samples better than all rows.
  Workspace(double spare, double for_samples, MakeScratch make_scratch)
      : spare_(spare), for_samples_(for_samples), make_scratch_(std::move(make_scratch)) {}

  double spare() const { return std::max(0.0, spare_); }
  double spare_beside_samples() const { return std::max(0.0, spare_ - for_samples_); }
  std::shared_ptr<Scratch> scratch() const { return make_scratch_(); }

  /// read_rows(), for use between collectives, where one rank must not throw. After a failure, all
  /// rows are zeros until check() tells every rank.
  template <class Which>
  DataView read(DataView points, Which rows, RowBuffer& buffer) {
    try {
      if (!failure_ || points.source() == nullptr) return read_rows(points, rows, buffer);
    } catch (const Error&) {
      fail();
    }
    return zero_rows(points, static_cast<Index>(rows.size()), buffer);
  }

  /// Keeps the exception that is being handled, in the same way.
  void fail() {
    if (!failure_) failure_ = std::current_exception();
  }

  /// Collective.
  void check(const Comm& comm) const {
    comm.agree([&] {
      if (failure_) std::rethrow_exception(failure_);
    });
  }

 private:
  double spare_ = INFINITY;
  double for_samples_ = 0;
  MakeScratch make_scratch_;
  std::exception_ptr failure_;
};

using WorkspacePointer = std::shared_ptr<Workspace>;

/// A read that fails leaves zeros, so it comes before whatever the work makes of them.
template <class Work>
auto checking_reads(const Comm& comm, const Workspace& workspace, Work work) {
  std::optional<decltype(work())> result;
  try {
    result = work();
  } catch (const InputError&) {
    workspace.check(comm);
    throw;
  }
  workspace.check(comm);
  return *std::move(result);
}

}  // namespace rowflock
