#include <fmt/format.h>

#include "io/arrays/npy_header.hpp"
#include "io/hdf5/create.hpp"
#include "io/ids.hpp"
#include "rowflock/io.hpp"
#include "storage/shared_write.hpp"

namespace rowflock {
namespace {

/// Code points; a byte that starts no valid sequence stands for itself.
std::u32string decode(std::string_view utf8) {
  std::u32string text;
  for (std::size_t i = 0; i < utf8.size();) {
    const auto lead = static_cast<unsigned char>(utf8[i++]);
    const int length = std::countl_one(lead);
    char32_t point = lead & (0x7FU >> length);
    int have = 1;
    for (; have < length && i < utf8.size() && (utf8[i] & 0xC0) == 0x80; ++have) {
      point = point << 6U | (utf8[i++] & 0x3FU);
    }
    text += have == length && length > 1 && point <= 0x10FFFF ? point : char32_t{lead};
  }
  return text;
}

/// Writes this rank's rows. Elements have `item_bytes` each, and are of NumPy's `kind`.
using WriteRaw = std::function<void(char kind, Index item_bytes, const std::vector<Index>& shape,
                                    const Share& rows)>;

WriteRaw as_npy(const Comm& comm, const std::string& path) {
  return [&](char kind, Index item_bytes, const auto& shape, const Share& rows) {
    const std::string type = fmt::format("{}{}", kind, kind == 'U' ? item_bytes / 4 : item_bytes);
    write_in_rank_order(comm, path, io::format_npy_header(type, shape), rows);
  };
}

/// One rank lays out the file, and all then write their bytes into the dataset's place.
WriteRaw as_hdf5(const Comm& comm, const std::string& path, const std::string& dataset) {
  return [&](char kind, Index item_bytes, const auto& shape, const Share& rows) {
    Index start = 0;
    comm.agree([&] {
      if (comm.is_root()) start = io::create_hdf5(path, dataset, kind, item_bytes, shape);
    });
    write_shares(comm, path, comm.max(start), rows);
  };
}

void write_numbers(const Comm& comm, const ArrayView& array, const WriteRaw& write) {
  std::vector<Index> shape{comm.sum(array.rows)};
  if (array.cols) shape.push_back(*array.cols);
  const auto typed = [&]<class T>(const T* values) {
    write(std::is_integral_v<T> ? 'i' : 'f', sizeof(T), shape,
          Share(as_bytes(std::span(values, array.rows * array.cols.value_or(1)))));
  };
  std::visit(typed, array.data);
}

/// Strings are padded to the longest, in the characters that `encode` gives.
template <class Encode>
void write_ids(const Comm& comm, const RowIds& ids, char kind, Encode encode,
               const WriteRaw& write) {
  if (const auto* numbers = std::get_if<Buffer<Index>>(&ids)) write_numbers(comm, *numbers, write);
  const auto* names = std::get_if<std::vector<std::string>>(&ids);
  if (names == nullptr) return;
  if (const auto numbers = io::as_integers(comm, *names))
    return write_numbers(comm, *numbers, write);

  using Character = decltype(encode(""))::value_type;
  Index width = 1;
  for (const std::string& name : *names) width = std::max(width, std::ssize(encode(name)));
  width = comm.max(width);
  const Index count = std::ssize(*names);
  const Index item_bytes = width * Index{sizeof(Character)};
  const Index step = ceil_div(64 << 10, item_bytes);
  Buffer<Index> starts{0};
  for_each_piece({0, count}, step, [&](Range rows) { starts.push_back(rows.end * item_bytes); });
  Matrix<Character> padded;
  write(kind, item_bytes, {comm.sum(count)}, Share(std::move(starts), [&](Index piece) {
          padded = Matrix<Character>(std::min(step, count - piece * step), width, 0);
          for (Index i = 0; i < padded.rows; ++i)
            std::ranges::copy(encode((*names)[piece * step + i]), &padded(i, 0));
          return as_bytes(std::span(padded.values));
        }));
}

}  // namespace

void write_npy(MPI_Comm caller, const std::string& path, const ArrayView& array) {
  const Comm comm(caller);
  write_numbers(comm, array, as_npy(comm, path));
}

void write_npy(MPI_Comm caller, const std::string& path, const RowIds& ids) {
  const Comm comm(caller);
  write_ids(comm, ids, 'U', decode, as_npy(comm, path));
}

void write_hdf5(MPI_Comm caller, const std::string& path, const std::string& dataset,
                const ArrayView& array) {
  const Comm comm(caller);
  write_numbers(comm, array, as_hdf5(comm, path, dataset));
}

void write_hdf5(MPI_Comm caller, const std::string& path, const std::string& dataset,
                const RowIds& ids) {
  const Comm comm(caller);
  write_ids(
      comm, ids, 'S', [](std::string_view utf8) { return utf8; }, as_hdf5(comm, path, dataset));
}

}  // namespace rowflock
