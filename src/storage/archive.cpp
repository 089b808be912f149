#include "storage/archive.hpp"

#include "storage/checksum.hpp"
#include "storage/shared_write.hpp"

namespace rowflock {
namespace {

constexpr std::array<char, 8> magic{'r', 'o', 'w', 'f', 'l', 'o', 'c', 'k'};

struct Header {
  std::array<char, 8> kind;
  Index version;
  Index shared_offset;
  Index shared_size;
  Index shared_checksum;
};

}  // namespace

Archive::Archive(const Comm& comm, std::string path, std::optional<File> source)
    : comm_(&comm), path_(std::move(path)), source_(std::move(source)), offset_(sizeof(Header)) {}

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
    if (file.size() < archive.offset_) archive.refuse_damaged();
    file.read(0, as_writable_bytes(std::span(&header, 1)));
    if (header.kind != magic) archive.refuse_damaged();
    if (header.version != version)
      refuse("{} is a checkpoint of format {}, and this rowflock knows format {}", path,
             header.version, version);
    if (header.shared_offset < archive.offset_ || header.shared_offset > file.size() ||
        header.shared_size != file.size() - header.shared_offset) {
      archive.refuse_damaged();
    }
    archive.shared_.resize(header.shared_size);
    file.read(header.shared_offset, archive.shared_);
    if (checksum(archive.shared_) != header.shared_checksum) archive.refuse_damaged();
  });
  return archive;
}

void Archive::shared_bytes(std::span<std::byte> bytes) {
  if (!loading()) {
    if (comm_->is_root()) shared_.insert(shared_.end(), bytes.begin(), bytes.end());
    return;
  }
  if (bytes.size() > shared_.size() - cursor_) refuse_damaged();
  std::copy_n(shared_.data() + cursor_, bytes.size(), bytes.data());
  cursor_ += bytes.size();
}

void Archive::expect_spread(Index bytes, const std::function<void()>& make_room) {
  if (comm_->sum(bytes) > source_->size() - offset_) refuse_damaged();
  comm_->agree(make_room);
}

void Archive::spread_bytes(std::span<std::byte> share) {
  const Partition layout = comm_->partition(std::ssize(share));
  if (loading()) {
    comm_->agree([&] { source_->read(offset_ + layout.of(comm_->rank()).begin, share); });
  } else {
    write_shares(*comm_, path_, offset_, share);
  }
  offset_ += layout.total();
  const std::array<Index, 2> found{layout.total(), checksum(*comm_, share)};
  std::array recorded = found;
  shared(recorded);
  if (recorded != found) refuse_damaged();
}

void Archive::finish() {
  comm_->agree([&] {
    if (!comm_->is_root()) return;
    const Header header{magic, version, offset_, std::ssize(shared_), checksum(shared_)};
    const File file = File::open_for_writing(path_, false);
    file.write(offset_, shared_);
    file.write(0, as_bytes(std::span(&header, 1)));
    file.sync();
  });
}

void Archive::refuse_damaged() const {
  refuse("the checkpoint {} is cut short or damaged; remove it to start afresh", path_);
}

}  // namespace rowflock
