#pragma once

#include <optional>
#include <type_traits>

#include "rowflock/points.hpp"
#include "storage/file.hpp"

namespace rowflock {

/// A checkpoint file that is being written, or read. The same calls do either, so one function
/// says what a piece of state consists of. Everything is collective.
///
/// The file is a header, the arrays that are spread over the ranks, and then all else.
class Archive {
 public:
  static constexpr Index version = 1;

  static Archive create(const Comm& comm, const std::string& path);
  /// Throws InputError if the file is cut short or damaged, as the calls that read from it do.
  static Archive open(const Comm& comm, const std::string& path);

  bool loading() const { return source_.has_value(); }
  /// Whether all has been read.
  bool exhausted() const { return cursor_ == shared_.size(); }

  /// Numbers, and strings, vectors and matrices of them, that are the same on every rank.
  template <class... Values>
  void shared(Values&... values) {
    (one(values), ...);
  }

  /// An array in rank order, of which this rank has `count` elements.
  template <class T>
  void spread(Buffer<T>& values, Index count) {
    if (loading()) expect_spread(count * sizeof(T), [&] { values.resize(count); });
    spread_bytes(as_writable_bytes(std::span(values)));
  }

  template <class T>
  void spread(Matrix<T>& matrix, Index rows) {
    shared(matrix.cols);
    matrix.rows = matrix.cols > 0 ? rows : 0;
    spread(matrix.values, rows * matrix.cols);
  }

  /// Likewise, for one that may be empty on all ranks.
  template <class T>
  void spread_if_any(Buffer<T>& values, Index count) {
    std::uint8_t any = comm_->any(!values.empty()) ? 1 : 0;
    shared(any);
    if (any != 0) spread(values, count);
  }

  /// Returns once a new file is whole on disk.
  void finish();

 private:
  Archive(const Comm& comm, std::string path, std::optional<File> source);

  template <class T>
  void one(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      shared_bytes(as_writable_bytes(std::span(&value, 1)));
    } else if constexpr (requires { value.cols; }) {
      shared(value.rows, value.cols, value.values);
    } else {
      std::uint64_t size = value.size();
      one(size);
      if (loading() && size > shared_.size() - cursor_) refuse_damaged();
      value.resize(size);
      shared_bytes(as_writable_bytes(std::span(value)));
    }
  }

  void shared_bytes(std::span<std::byte> bytes);
  void expect_spread(Index bytes, const std::function<void()>& make_room);
  void spread_bytes(std::span<std::byte> share);
  [[noreturn]] void refuse_damaged() const;

  const Comm* comm_;
  std::string path_;
  /// While loading.
  std::optional<File> source_;
  std::vector<std::byte> shared_;
  std::size_t cursor_ = 0;
  /// Of the next spread array.
  Index offset_;
};

}  // namespace rowflock
