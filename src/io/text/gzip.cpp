#include "io/text/gzip.hpp"

#include <isa-l/igzip_lib.h>

#include "core/check.hpp"

namespace rowflock::io {
namespace {

constexpr Index packed_piece = 64 << 10;
constexpr std::array<std::uint8_t, 2> gzip_magic{0x1f, 0x8b};

[[noreturn]] void refuse_as_damaged(const File& file) {
  refuse("{} is damaged: it cannot be unpacked", file.path());
}

[[noreturn]] void refuse_as_cut_short(const File& file) {
  refuse("{} is cut short: its gzip stream has no end", file.path());
}

}  // namespace

GzipStream::GzipStream(const std::string& path)
    : file_(File::open(path)), state_(std::make_unique<inflate_state>()), packed_(packed_piece) {
  isal_inflate_init(state_.get());
  read_header();
}

GzipStream::~GzipStream() = default;

void GzipStream::refill() {
  const Index start = packed_bytes_used();
  const Index count = std::min(packed_piece, file_.size() - start);
  file_.read(start, as_writable_bytes(std::span(packed_).first(count)));
  state_->next_in = packed_.data();
  state_->avail_in = static_cast<std::uint32_t>(count);
  file_offset_ = start + count;
}

void GzipStream::read_header() {
  // isal_inflate() could do this, but forgets the flags of a header that spans two pieces.
  isal_gzip_header header{};
  int code = ISAL_END_INPUT;
  while (code == ISAL_END_INPUT) {
    if (state_->avail_in == 0) refill();
    if (state_->avail_in == 0) refuse_as_cut_short(file_);
    code = isal_read_gzip_header(state_.get(), &header);
  }
  if (code != ISAL_DECOMP_OK) refuse_as_damaged(file_);
  state_->crc_flag = ISAL_GZIP_NO_HDR_VER;
}

bool GzipStream::start_next_member() {
  if (state_->avail_in < gzip_magic.size()) refill();
  // As gzip does, it ignores anything else after the end.
  if (!std::ranges::starts_with(std::span(state_->next_in, state_->avail_in), gzip_magic))
    return false;
  isal_inflate_reset(state_.get());
  read_header();
  return true;
}

Index GzipStream::read(std::span<char> into) {
  state_->next_out = reinterpret_cast<std::uint8_t*>(into.data());
  state_->avail_out = static_cast<std::uint32_t>(into.size());
  while (state_->avail_out > 0 &&
         (state_->block_state != ISAL_BLOCK_FINISH || start_next_member())) {
    if (state_->avail_in == 0) refill();
    const std::pair before(state_->avail_in, state_->avail_out);
    if (isal_inflate(state_.get()) != ISAL_DECOMP_OK) refuse_as_damaged(file_);
    if (before == std::pair(state_->avail_in, state_->avail_out) &&
        state_->block_state != ISAL_BLOCK_FINISH)
      refuse_as_cut_short(file_);
  }
  return std::ssize(into) - state_->avail_out;
}

void GzipStream::skip(Index bytes) {
  Buffer<char> unwanted(std::min(bytes, packed_piece));
  for_each_piece({0, bytes}, packed_piece,
                 [&](Range piece) { read(std::span(unwanted).first(piece.size())); });
}

Index GzipStream::packed_bytes_used() const {
  return file_offset_ - state_->avail_in;
}

}  // namespace rowflock::io
