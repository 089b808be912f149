#include "io/text/line_relay.hpp"

namespace rowflock::io {

LineRelay::LineRelay(const Comm& comm) : comm_(comm) {
  comm.agree([&] { block_.resize(256 << 10); });
}

void LineRelay::run(const std::function<void()>& produce,
                    const std::function<void(Lines::Fill)>& consume) {
  const auto fill = [this](std::span<char> into) -> Index {
    if (waiting_.size() == 0 && !receive_block(true)) return 0;
    const Index count = std::min(waiting_.size(), std::ssize(into));
    std::copy_n(&block_[waiting_.begin], count, into.begin());
    waiting_.begin += count;
    return count;
  };
  const int last = comm_.size() - 1;
  std::exception_ptr failure;
  try {
    comm_.rank() == last ? produce() : consume(fill);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  if (comm_.rank() == last) dismiss_ranks_below(last);
  while (comm_.rank() < last && receive_block(false)) {
  }
  if (failure) std::rethrow_exception(failure);
}

bool LineRelay::is_own(double fraction) {
  const int last = comm_.size() - 1;
  dismiss_ranks_below(std::min(static_cast<int>(fraction * comm_.size()), last));
  return owner_ == last;
}

void LineRelay::pass(std::string_view text) {
  while (!text.empty()) {
    const std::size_t count = text.copy(&block_[waiting_.end], block_.size() - waiting_.end);
    text.remove_prefix(count);
    waiting_.end += static_cast<Index>(count);
    if (waiting_.end == std::ssize(block_)) send_block();
  }
}

void LineRelay::dismiss_ranks_below(int rank) {
  for (; owner_ < rank; ++owner_) {
    if (waiting_.size() > 0) send_block();
    send_block();
  }
}

void LineRelay::send_block() {
  char healthy = 0;
  comm_.receive(owner_, std::span(&healthy, 1));
  wanted_ = wanted_ && healthy != 0;
  comm_.send(owner_, std::span<const char>(block_).first(std::exchange(waiting_, {}).end));
}

bool LineRelay::receive_block(bool healthy) {
  if (dismissed_) return false;
  const char state = healthy ? 1 : 0;
  comm_.send(comm_.size() - 1, std::span(&state, 1));
  waiting_ = {0, comm_.receive(comm_.size() - 1, block_)};
  dismissed_ = waiting_.size() == 0;
  return !dismissed_;
}

}  // namespace rowflock::io
