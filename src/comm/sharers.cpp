#include "comm/sharers.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <utility>

#include "core/rows.hpp"

namespace rowflock {
namespace {

/// Shared pages are small and slow to touch first, so copies are kept unless they add up to this.
constexpr Index worth_sharing = Index{32} << 20;
constexpr Index small_array = Index{1} << 20;

/// A file in memory, which the node's first rank makes and the others open.
class MemoryFile {
 public:
  MemoryFile(const Comm& node, Index bytes) {
    struct Address {
      pid_t process;
      int descriptor;
      dev_t device;
      ino_t inode;
    } address{getpid(), -1, 0, 0};
    struct stat facts{};
    if (node.is_root()) {
      descriptor_ = memfd_create("rowflock", MFD_CLOEXEC);
      is_open_ = ftruncate(descriptor_, bytes) == 0 && fstat(descriptor_, &facts) == 0;
      address = {address.process, descriptor_, facts.st_dev, facts.st_ino};
    }
    node.broadcast(address);
    if (!node.is_root()) {
      const std::string path = fmt::format("/proc/{}/fd/{}", address.process, address.descriptor);
      // In another container, that number may be another process.
      if (stat(path.c_str(), &facts) == 0 && facts.st_dev == address.device &&
          facts.st_ino == address.inode)
        descriptor_ = open(path.c_str(), O_RDWR | O_CLOEXEC);
      is_open_ = descriptor_ >= 0;
    }
    is_open_ = !node.any(!is_open_);
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  /// On all ranks of the node.
  bool is_open() const { return is_open_; }

  void map_onto(std::span<std::byte> pages, int how) const {
    if (!is_open_ || (!pages.empty() && mmap(pages.data(), pages.size(), PROT_READ | PROT_WRITE,
                                             how | MAP_FIXED, descriptor_, 0) == MAP_FAILED))
      throw std::bad_alloc();
  }

 private:
  int descriptor_ = -1;
  bool is_open_ = false;
};

bool limits_files() {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

}  // namespace

Sharers::Sharers(const Comm& comm, Index bytes) : comm_(&comm) {
  if (bytes < small_array || comm.size() == 1) return;
  const Comm& node = comm.node();
  if (bytes * (node.size() - 1) < worth_sharing || node.any(limits_files()) ||
      !MemoryFile(node, 0).is_open())
    return;
  rank_ = node.rank();
  size_ = node.size();
}

void Sharers::sync() const {
  max(0);
}

float Sharers::max(float value) const {
  if (size_ == 1) return value;
  std::atomic_thread_fence(std::memory_order_release);
  value = comm_->node().max(value);
  std::atomic_thread_fence(std::memory_order_acquire);
  return value;
}

void Sharers::map(std::span<std::byte> pages, const std::function<void()>& fill_once) const {
  const MemoryFile file(comm_->node(), std::ssize(pages));
  file.map_onto(pages, MAP_SHARED);
  if (!fill_once) return;
  fill_once();
  sync();
  file.map_onto(pages, MAP_PRIVATE | MAP_NORESERVE);
}

void Sharers::copy_together(const Matrix<double>& from, Matrix<double>& to) const {
  const Range mine = part(std::ssize(from.values));
  std::copy_n(from.values.data() + mine.begin, mine.size(), to.values.data() + mine.begin);
  sync();
}

void Sharers::rewrite(Matrix<double>& matrix,
                      const std::function<void(Matrix<double>&)>& change) const {
  if (size_ == 1) return change(matrix);
  matrix = build<double>(matrix.rows, matrix.cols, [&](Matrix<double>& next) {
    copy_together(std::exchange(matrix, {}), next);
    change(next);
  });
}

Matrix<double> Sharers::writable(Matrix<double> matrix) const {
  if (size_ == 1) return matrix;
  Matrix<double> copy(matrix.rows, matrix.cols);
  share(copy.values);
  copy_together(matrix, copy);
  return copy;
}

Matrix<double> shared_copy(const Comm& comm, const Matrix<double>& matrix) {
  return shared_copy(comm, matrix, iota(matrix.rows));
}

Matrix<double> shared_copy(const Comm& comm, const Matrix<double>& matrix,
                           std::span<const Local> rows) {
  return shared_matrix(comm, std::ssize(rows), matrix.cols, [&](Index i, std::span<double> row) {
    std::ranges::copy(matrix.row(rows[i]), row.begin());
  });
}

Matrix<double> shared_by_pieces(const Comm& comm, Index rows, Index cols,
                                const std::function<Buffer<double>(Range)>& find_rows) {
  const Index row_bytes = cols * Index{sizeof(double)};
  const Sharers sharers(comm, rows * row_bytes);
  return sharers.build<double>(rows, cols, [&](Matrix<double>& all) {
    for_each_piece({0, rows}, ceil_div(small_array, row_bytes), [&](Range piece) {
      const Buffer<double> values = find_rows(piece);
      const Range part = sharers.part(std::ssize(values));
      std::copy_n(values.data() + part.begin, part.size(), &all(piece.begin, 0) + part.begin);
    });
  });
}

Matrix<double> shared_rows(const Comm& comm, PointsView mine) {
  const Partition layout = comm.partition(mine.rows);
  const Range own = layout.of(comm.rank());
  return shared_by_pieces(comm, layout.total(), mine.dim, [&](Range piece) {
    return comm.concatenate(to_doubles(slice(mine, own_part(piece, own))).values);
  });
}

}  // namespace rowflock
