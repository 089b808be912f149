#pragma once

#include <map>
#include <optional>

#include "rowflock/points.hpp"
#include "storage/file.hpp"

namespace rowflock::jobs {

/// What a checkpoint file holds; docs/checkpoints.md describes it.
struct Contents {
  struct Array {
    /// As NumPy names it, such as "f8".
    std::string type;
    /// Unset for a list.
    std::optional<Index> columns;
    /// A small array lies among `small`. A large one, with its own checksum, lies in the file.
    Index offset;
    Index bytes;
    std::optional<Index> checksum;
  };

  /// The name and the identity of each job that has begun, in order.
  std::vector<std::array<std::string, 2>> jobs;
  std::map<std::string, Array> arrays;
  std::string small;

  /// Adds a small array, unless it is empty.
  void add(const std::string& name, const std::string& type, std::optional<Index> columns,
           std::span<const std::byte> bytes);
};

/// A single number is stored in 8 bytes.
template <class T>
using Wide = std::conditional_t<std::is_floating_point_v<T>, double, Index>;

template <class T>
std::string type_name() {
  return fmt::format("{}{}", std::is_floating_point_v<T> ? 'f' : 'i', sizeof(T));
}

/// A checkpoint file that is being written, or read. The same calls do either, so one function says
/// what a state consists of. What is empty or 0 is left out of the file. Everything is collective.
class Archive {
 public:
  static Archive create(const Comm& comm, const std::string& path);
  /// Throws InputError if the file is cut short or damaged, as the calls that read from it do.
  static Archive open(const Comm& comm, const std::string& path);

  const Comm& comm() const { return *comm_; }
  bool is_loading() const { return source_.has_value(); }
  Contents& contents() { return contents_; }

  /// A number, or a list or matrix of numbers, that is the same on every rank.
  template <class T>
  void shared(const std::string& name, T& value) {
    array(name, value, false);
  }

  /// A list or matrix whose rows are spread over the ranks. They are read in equal shares.
  template <class T>
  void spread(const std::string& name, T& rows) {
    array(name, rows, true);
  }

  /// Returns once a new file is whole on disk.
  void finish();
  /// Throws InputError if the file has an array that was not read: its work would be lost
  /// unnoticed.
  void check_all_read() const;

 private:
  /// Makes room for so many rows and columns, and returns it.
  using Resize = std::function<std::span<std::byte>(Index rows, Index columns)>;

  Archive(const Comm& comm, std::string path, std::optional<File> source);

  template <class T>
  void array(const std::string& name, T& value, bool is_spread) {
    if constexpr (requires { value.cols; }) {
      using Entry = decltype(value.values)::value_type;
      if (!is_loading())
        return write(name, type_name<Entry>(), value.cols, as_bytes(std::span(value.values)),
                     is_spread);
      read(name, type_name<Entry>(), sizeof(Entry), is_spread, [&](Index rows, Index columns) {
        value = T(rows, columns);
        return as_writable_bytes(std::span(value.values));
      });
    } else if constexpr (requires { value.size(); }) {
      using Entry = T::value_type;
      if (!is_loading())
        return write(name, type_name<Entry>(), {}, as_bytes(std::span(value)), is_spread);
      read(name, type_name<Entry>(), sizeof(Entry), is_spread, [&](Index rows, Index /*columns*/) {
        value.resize(rows);
        return as_writable_bytes(std::span(value));
      });
    } else {
      std::vector<Wide<T>> list(value == T{} ? 0 : 1, static_cast<Wide<T>>(value));
      array(name, list, false);
      value = list.empty() ? T{} : static_cast<T>(list[0]);
    }
  }

  void write(const std::string& name, const std::string& type, std::optional<Index> columns,
             std::span<const std::byte> bytes, bool is_spread);
  void read(const std::string& name, const std::string& type, Index entry_bytes, bool is_spread,
            const Resize& resize);

  const Comm* comm_;
  std::string path_;
  /// While loading.
  std::optional<File> source_;
  Contents contents_;
  /// Where the next large array goes.
  Index end_;
};

}  // namespace rowflock::jobs
