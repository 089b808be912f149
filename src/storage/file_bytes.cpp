#include "storage/file_bytes.hpp"
#include "core/stopwatch.hpp"

#include <atomic>
#include <cstdlib>
#include <optional>

namespace rowflock {
namespace {

/// A process may have only about a thousand files open, and an input may have more shards.
constexpr int most_kept_open = 256;
std::atomic<int> kept_open = 0;

/// Keeps the system some way ahead of a reader that moves through a file.
class Reader {
 public:
  void read(const File& file, Index offset, std::span<std::byte> into) {
    const double start = steady_seconds();
    note(file, {offset, offset + std::ssize(into)});
    file.read(offset, into);
    seconds_streaming += steady_seconds() - start;
  }

 private:
  void note(const File& file, Range bytes) {
    constexpr Index window = Index{8} << 20;
    const bool goes_on = bytes.begin >= last_ && bytes.begin < last_ + window / 64;
    last_ = bytes.end;
    if (!goes_on) {
      asked_until_ = bytes.end + window;
    } else if (bytes.end + window / 2 > asked_until_) {
      file.read_ahead({asked_until_, bytes.end + 2 * window});
      asked_until_ = bytes.end + 2 * window;
    }
  }

  Index last_ = 0;
  Index asked_until_ = 0;
};

class StreamedFile final : public Bytes {
 public:
  explicit StreamedFile(File file) : path_(file.path()), stamp_(file.stamp()) {
    if (kept_open >= most_kept_open) return;
    ++kept_open;
    open_ = std::move(file);
  }
  StreamedFile(const StreamedFile&) = delete;
  StreamedFile& operator=(const StreamedFile&) = delete;
  ~StreamedFile() override { kept_open -= open_ ? 1 : 0; }

  void read(Index offset, std::span<std::byte> into) const override {
    with_file([&](const File& file) {
      try {
        reader_.read(file, offset, into);
      } catch (const Error&) {
        check(file);
        throw;
      }
    });
  }

  void verify() const override {
    with_file([&](const File& file) { check(file); });
  }

 private:
  template <class Work>
  void with_file(Work work) const {
    open_ ? work(*open_) : work(File::open(path_));
  }

  void check(const File& file) const {
    if (file.stamp() != stamp_) refuse("{} has changed while the job was reading it", path_);
  }

  std::string path_;
  std::array<Index, 5> stamp_;
  std::optional<File> open_;
  mutable Reader reader_;
};

class ScratchFile final : public Scratch {
 public:
  explicit ScratchFile(const std::string& folder) : file_(File::create_unnamed(folder)) {}

  void read(Index offset, std::span<std::byte> into) const override {
    reader_.read(file_, offset, into);
  }

  void write(Index offset, std::span<const std::byte> bytes) override {
    file_.write(offset, bytes);
    size_ = std::max(size_, offset + std::ssize(bytes));
  }

  Index size() const override { return size_; }

 private:
  File file_;
  Index size_ = 0;
  mutable Reader reader_;
};

}  // namespace

std::shared_ptr<const Bytes> streamed(File file) {
  return std::make_shared<StreamedFile>(std::move(file));
}

std::shared_ptr<Scratch> make_scratch_file() {
  const char* const folder = std::getenv("TMPDIR");
  return std::make_shared<ScratchFile>(folder != nullptr && *folder != 0 ? folder : "/var/tmp");
}

}  // namespace rowflock
