// NetCDF, classic or of version 4. Each rank opens the file by itself, and reads its own boxes.

#include <netcdf.h>

#include <filesystem>

#include "core/text.hpp"
#include "io/arrays/array.hpp"
#include "io/arrays/encoding.hpp"
#include "io/arrays/hyperslab.hpp"
#include "io/column_choice.hpp"
#include "storage/file.hpp"

namespace rowflock::io {
namespace {

struct Variable {
  int group;
  int id;
  std::string name;
  nc_type type = NC_NAT;
  Index item_bytes = 0;
  std::vector<Index> shape{};

  bool is_numeric() const { return type != NC_CHAR && type < NC_STRING; }
  char kind() const {
    if (type == NC_FLOAT || type == NC_DOUBLE) return 'f';
    return type == NC_BYTE || type == NC_SHORT || type == NC_INT || type == NC_INT64 ? 'i' : 'u';
  }

  /// What stands where nothing was written. Bytes have none, by convention.
  std::optional<double> default_fill() const {
    if (type == NC_FLOAT || type == NC_DOUBLE) return NC_FILL_DOUBLE;
    if (nc_inq_att(group, id, "_FillValue", nullptr, nullptr) == NC_NOERR) return {};
    if (type == NC_SHORT || type == NC_USHORT)
      return type == NC_SHORT ? NC_FILL_SHORT : NC_FILL_USHORT;
    if (type == NC_INT64 || type == NC_UINT64)
      return type == NC_INT64 ? static_cast<double>(NC_FILL_INT64)
                              : static_cast<double>(NC_FILL_UINT64);
    if (type == NC_INT || type == NC_UINT)
      return type == NC_INT ? double{NC_FILL_INT} : NC_FILL_UINT;
    return {};
  }

  std::optional<std::vector<double>> numbers(const char* attribute) const {
    std::size_t count = 0;
    if (nc_inq_attlen(group, id, attribute, &count) != NC_NOERR) return {};
    std::vector<double> values(count);
    if (nc_get_att_double(group, id, attribute, values.data()) != NC_NOERR) values.clear();
    return values;
  }

  std::optional<std::string> text(const char* attribute) const {
    std::size_t count = 0;
    if (nc_inq_attlen(group, id, attribute, &count) != NC_NOERR) return {};
    std::string letters(count, '\0');
    if (nc_get_att_text(group, id, attribute, letters.data()) != NC_NOERR) return {};
    return letters.substr(0, letters.find('\0'));
  }
};

class NetcdfFile {
 public:
  explicit NetcdfFile(const std::string& path) : path_(path) {
    const Index size = File::open(path).size();
    // The library would take some names for addresses on the network.
    const int status = nc_open(std::filesystem::canonical(path).c_str(), NC_NOWRITE, &root_);
    if (status != NC_NOERR) refuse("{} cannot be opened as NetCDF: {}", path, nc_strerror(status));
    list(root_, "/");
    // It reads zeros from beyond the end of a classic file.
    if (const double needed = classic_bytes(); needed > static_cast<double>(size)) {
      nc_close(root_);
      refuse("{} is cut short: it has {} of at least {:.0f} bytes", path, size, needed);
    }
  }
  NetcdfFile(const NetcdfFile&) = delete;
  NetcdfFile& operator=(const NetcdfFile&) = delete;
  ~NetcdfFile() { nc_close(root_); }

  const Variable* find(const std::string& name) const {
    const auto found =
        std::ranges::find(variables_, name.starts_with('/') ? name : '/' + name, &Variable::name);
    return found != variables_.end() ? &*found : nullptr;
  }

  /// Without a name, the only one that has several axes, or else the only one at all.
  const Variable& choose(const std::string& name) const {
    if (const Variable* named = find(name)) return *named;
    std::vector<std::string> names;
    for (std::size_t axes : {2, 1}) {
      for (const Variable& variable : variables_) {
        if (variable.is_numeric() && variable.shape.size() >= axes) names.push_back(variable.name);
      }
      if (!names.empty()) break;
    }
    if (names.empty()) refuse("{} holds no variable of numbers", path_);
    if (names.size() == 1 && name.empty()) return *find(names[0]);
    refuse("{} {}; name one of {}, as in {}:{}", path_,
           name.empty() ? "holds several variables" : "has no variable " + name, listed(names),
           path_, names[0]);
  }

  void check(int status) const {
    if (status != NC_NOERR && status != NC_ERANGE)
      refuse("{} is damaged: {}", path_, nc_strerror(status));
  }

 private:
  void list(int group, const std::string& prefix) {
    std::array<char, NC_MAX_NAME + 1> name{};
    int count = 0;
    nc_inq_nvars(group, &count);
    for (int id = 0; id < count; ++id) {
      std::array<int, NC_MAX_VAR_DIMS> dimensions{};
      int axes = 0;
      Variable variable{group, id, {}};
      nc_inq_var(group, id, name.data(), &variable.type, &axes, dimensions.data(), nullptr);
      variable.name = prefix + name.data();
      std::size_t size = 0;
      nc_inq_type(group, variable.type, nullptr, &size);
      variable.item_bytes = static_cast<Index>(size);
      for (int axis = 0; axis < axes; ++axis) {
        nc_inq_dimlen(group, dimensions[axis], &size);
        variable.shape.push_back(static_cast<Index>(size));
      }
      variables_.push_back(std::move(variable));
    }
    count = 0;
    nc_inq_grps(group, &count, nullptr);
    std::vector<int> groups(count);
    nc_inq_grps(group, nullptr, groups.data());
    for (const int inner : groups) {
      nc_inq_grpname(inner, name.data());
      list(inner, prefix + name.data() + '/');
    }
  }

  /// The least that the header and the values take in a classic file, or else 0.
  double classic_bytes() const {
    int format = 0;
    nc_inq_format(root_, &format);
    if (format == NC_FORMAT_NETCDF4 || format == NC_FORMAT_NETCDF4_CLASSIC) return 0;
    const double word = format == NC_FORMAT_CDF5 ? 8 : 4;
    std::array<char, NC_MAX_NAME + 1> name{};
    const auto padded = [&](std::size_t bytes) {
      return word + static_cast<double>(round_up(static_cast<Index>(bytes), 4));
    };
    const auto attribute_bytes = [&](int id) {
      double sum = 4 + word;
      for (int number = 0; nc_inq_attname(root_, id, number, name.data()) == NC_NOERR; ++number) {
        nc_type type = NC_NAT;
        std::size_t count = 0;
        std::size_t item = 0;
        nc_inq_att(root_, id, name.data(), &type, &count);
        nc_inq_type(root_, type, nullptr, &item);
        sum += padded(std::strlen(name.data())) + 4 + padded(count * item);
      }
      return sum;
    };
    double bytes = 3 * (4 + word) + attribute_bytes(NC_GLOBAL);
    for (int id = 0; nc_inq_dimname(root_, id, name.data()) == NC_NOERR; ++id)
      bytes += padded(std::strlen(name.data())) + word;
    for (const Variable& variable : variables_) {
      bytes += padded(variable.name.size() - 1) +
               word * static_cast<double>(2 + variable.shape.size()) +
               attribute_bytes(variable.id) + 4 + (format == NC_FORMAT_CLASSIC ? 4 : 8) +
               std::ranges::fold_left(variable.shape, static_cast<double>(variable.item_bytes),
                                      std::multiplies());
    }
    return bytes;
  }

  std::string path_;
  int root_ = -1;
  std::vector<Variable> variables_;
};

Array describe(const NetcdfFile& file, const Variable& variable, const std::string& path) {
  if (!variable.is_numeric()) refuse("{} does not hold numbers", path);
  const Encoding encoding(
      {.kind = variable.kind(),
       .item_bytes = variable.item_bytes,
       .numbers = [&](const char* name) { return variable.numbers(name); },
       .text = [&](const char* name) { return variable.text(name); },
       .default_fill = variable.default_fill(),
       .round = [](double value) -> double { return static_cast<float>(value); }},
      path);
  Array array{.shape = variable.shape, .element = encoding.element(), .marks_gaps = true};
  array.read = [&, encoding](const Box& box, std::byte* out) {
    const auto [start, count, size] = Hyperslab<std::size_t>(box);
    const auto get =
        [&]<class T>(int (*call)(int, int, const std::size_t*, const std::size_t*, T*)) {
          file.check(call(variable.group, variable.id, start.data(), count.data(),
                          reinterpret_cast<T*>(out)));
        };
    encoding.element() == Element::float64   ? get(nc_get_vara_double)
    : encoding.element() == Element::float32 ? get(nc_get_vara_float)
                                             : get(nc_get_vara);
    encoding.decode(out, size);
  };
  std::vector<std::size_t> chunk(variable.shape.size());
  if (int storage = NC_CONTIGUOUS;
      nc_inq_var_chunking(variable.group, variable.id, &storage, chunk.data()) == NC_NOERR &&
      storage == NC_CHUNKED) {
    array.chunk.assign(chunk.begin(), chunk.end());
    // Boxes end with their chunks, so a cache would only take memory.
    nc_set_var_chunk_cache(variable.group, variable.id, 1 << 20, 521, 1);
  }
  return array;
}

RowIds read_ids(const NetcdfFile& file, const Variable& variable, Range rows) {
  const std::array<std::size_t, 2> start{static_cast<std::size_t>(rows.begin), 0};
  const std::array<std::size_t, 2> count{static_cast<std::size_t>(rows.size()),
                                         static_cast<std::size_t>(variable.shape.back())};
  std::vector<std::string> texts;
  if (variable.type == NC_STRING) {
    std::vector<char*> stored(rows.size());
    file.check(
        nc_get_vara_string(variable.group, variable.id, start.data(), count.data(), stored.data()));
    for (const char* text : stored) texts.emplace_back(text != nullptr ? text : "");
    nc_free_string(stored.size(), stored.data());
  } else if (variable.type == NC_CHAR) {
    Matrix<char> padded(rows.size(), variable.shape.back());
    file.check(nc_get_vara_text(variable.group, variable.id, start.data(), count.data(),
                                padded.values.data()));
    for (Index i = 0; i < padded.rows; ++i) texts.push_back(unpadded(padded.row(i)));
  } else if (variable.kind() == 'f') {
    std::vector<double> numbers(rows.size());
    file.check(nc_get_vara_double(variable.group, variable.id, start.data(), count.data(),
                                  numbers.data()));
    for (const double number : numbers) texts.push_back(fmt::format("{}", number));
  } else {
    std::vector<long long> numbers(rows.size());
    if (nc_get_vara_longlong(variable.group, variable.id, start.data(), count.data(),
                             numbers.data()) != NC_NOERR)
      refuse("{} cannot be read as 64-bit integers", variable.name);
    return Buffer<Index>(numbers.begin(), numbers.end());
  }
  return texts;
}

}  // namespace

Input read_netcdf(const Source& source) {
  const Comm& comm = source.comm;
  const FileKind kind(source.path);
  ReadOptions options = source.options;
  std::string id_name;
  std::optional<NetcdfFile> file;
  Array array;
  comm.agree([&] {
    file.emplace(kind.file);
    id_name = take_id_array(options,
                            [&](const std::string& name) { return file->find(name) != nullptr; });
    array = describe(*file, file->choose(kind.dataset), source.path);
  });
  Input input = read_array(source.with(options), array);
  if (id_name.empty()) return input;
  input.choice.id_name = id_name;
  const Partition layout = comm.partition(input.rows().rows());
  comm.agree([&] {
    const Variable* const ids = file->find(id_name);
    if (ids == nullptr || ids->shape.size() != (ids->type == NC_CHAR ? 2 : 1) ||
        ids->shape[0] != layout.total())
      refuse("{} has no variable {} of {} numbers or strings for `id_column`", kind.file, id_name,
             layout.total());
    input.ids = read_ids(*file, *ids, layout.of(comm.rank()));
  });
  return input;
}

}  // namespace rowflock::io
