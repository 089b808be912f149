#include "jobs/archive.hpp"

#include <nlohmann/json.hpp>

#include "jobs/format_1.hpp"
#include "storage/checksum.hpp"
#include "storage/shared_write.hpp"

namespace rowflock::jobs {
namespace {

using nlohmann::json;

constexpr std::array<char, 8> magic{'r', 'o', 'w', 'f', 'l', 'o', 'c', 'k'};
constexpr Index format = 2;

/// The large arrays follow it, and then the tail: a line of JSON, and the small arrays.
struct Header {
  std::array<char, 8> kind;
  Index format;
  Index tail_offset;
  Index tail_bytes;
  Index tail_checksum;
};

[[noreturn]] void refuse_damaged(const std::string& path) {
  refuse("the checkpoint {} is cut short or damaged; remove it to start afresh", path);
}

std::string tail_of(const Contents& contents) {
  json index{{"jobs", contents.jobs}, {"arrays", json::object()}};
  for (const auto& [name, array] : contents.arrays) {
    json& entry = index["arrays"][name] = {
        {"type", array.type}, {"offset", array.offset}, {"bytes", array.bytes}};
    if (array.columns) entry["columns"] = *array.columns;
    if (array.checksum) entry["checksum"] = *array.checksum;
  }
  return index.dump() + '\n' + contents.small;
}

Contents contents_of(const std::string& tail) {
  const std::size_t line_end = tail.find('\n');
  const json index = json::parse(tail.substr(0, line_end));
  Contents contents{index.at("jobs"), {}, tail.substr(line_end + 1)};
  for (const auto& item : index.at("arrays").items()) {
    const json& entry = item.value();
    const auto optional = [&](const char* key) {
      return entry.contains(key) ? std::optional(entry[key].get<Index>()) : std::nullopt;
    };
    contents.arrays[item.key()] = {entry.at("type"), optional("columns"), entry.at("offset"),
                                   entry.at("bytes"), optional("checksum")};
  }
  return contents;
}

}  // namespace

void Contents::add(const std::string& name, const std::string& type, std::optional<Index> columns,
                   std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  arrays[name] = {type, columns, std::ssize(small), std::ssize(bytes), {}};
  small.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

Archive::Archive(const Comm& comm, std::string path, std::optional<File> source)
    : comm_(&comm), path_(std::move(path)), source_(std::move(source)), end_(sizeof(Header)) {}

Archive Archive::create(const Comm& comm, const std::string& path) {
  comm.agree([&] {
    if (comm.is_root()) File::open_for_writing(path, true);
  });
  return {comm, path, std::nullopt};
}

Archive Archive::open(const Comm& comm, const std::string& path) {
  Archive archive(comm, path, open_everywhere(comm, path));
  const File& file = *archive.source_;
  comm.agree([&] {
    Header header{};
    if (file.size() < archive.end_) refuse_damaged(path);
    file.read(0, as_writable_bytes(std::span(&header, 1)));
    if (header.kind != magic) refuse_damaged(path);
    if (header.format < 1 || header.format > format)
      refuse("{} is a checkpoint of format {}, and this rowflock knows formats 1 to {}", path,
             header.format, format);
    if (header.tail_offset < archive.end_ || header.tail_offset > file.size() ||
        header.tail_bytes != file.size() - header.tail_offset)
      refuse_damaged(path);
    const std::string tail = file.read_text(header.tail_offset, header.tail_bytes);
    if (std::cmp_not_equal(checksum(as_bytes(std::span(tail))), header.tail_checksum))
      refuse_damaged(path);
    try {
      archive.contents_ =
          header.format == format ? contents_of(tail) : migrate_format_1(tail, sizeof(Header));
    } catch (const json::exception&) {
      refuse_damaged(path);
    } catch (const std::out_of_range&) {
      refuse_damaged(path);
    }
    if (archive.contents_.jobs.empty()) refuse_damaged(path);
  });
  return archive;
}

void Archive::write(const std::string& name, const std::string& type, std::optional<Index> columns,
                    std::span<const std::byte> bytes, bool is_spread) {
  if (!is_spread) {
    if (comm_->is_root()) contents_.add(name, type, columns, bytes);
  } else if (const Index total = comm_->sum(std::ssize(bytes)); total > 0) {
    write_shares(*comm_, path_, end_, bytes);
    contents_.arrays[name] = {type, columns, std::exchange(end_, end_ + total), total,
                              checksum(*comm_, bytes)};
  }
}

void Archive::read(const std::string& name, const std::string& type, Index entry_bytes,
                   bool is_spread, const Resize& resize) {
  const auto node = contents_.arrays.extract(name);
  if (node.empty()) return;
  const Contents::Array& array = node.mapped();
  const Index room = is_spread ? source_->size() : std::ssize(contents_.small);
  const Index columns = array.columns.value_or(1);
  if (array.type != type || array.checksum.has_value() != is_spread || array.offset < 0 ||
      array.bytes > room - array.offset || columns < 1 || columns > array.bytes ||
      array.bytes % (columns * entry_bytes) != 0)
    refuse_damaged(path_);
  const Index row_bytes = columns * entry_bytes;
  const Range rows = is_spread ? even_share(array.bytes / row_bytes, comm_->rank(), comm_->size())
                               : Range{0, array.bytes / row_bytes};
  std::span<std::byte> into;
  comm_->agree([&] {
    into = resize(rows.size(), columns);
    if (std::ssize(into) != rows.size() * row_bytes) refuse_damaged(path_);
    if (is_spread) return source_->read(array.offset + rows.begin * row_bytes, into);
    std::memcpy(into.data(), &contents_.small[array.offset], into.size());
  });
  if (is_spread && checksum(*comm_, into) != array.checksum) refuse_damaged(path_);
}

void Archive::check_all_read() const {
  if (!contents_.arrays.empty())
    refuse("the checkpoint {} holds the array {}, which this rowflock does not know", path_,
           contents_.arrays.begin()->first);
}

void Archive::finish() {
  comm_->agree([&] {
    if (!comm_->is_root()) return;
    const std::string text = tail_of(contents_);
    const auto tail = as_bytes(std::span(text));
    const Header header{magic, format, end_, std::ssize(tail), checksum(tail)};
    const File file = File::open_for_writing(path_, false);
    file.write(end_, tail);
    file.write(0, as_bytes(std::span(&header, 1)));
    file.sync();
  });
}

}  // namespace rowflock::jobs
