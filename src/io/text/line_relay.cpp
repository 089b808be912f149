#include "io/text/line_relay.hpp"

#include "io/text/lines.hpp"

namespace rowflock::io {

void LineRelay::run(const std::function<void()>& produce) {
  const int last = comm_.size() - 1;
  if (comm_.rank() == last) {
    attempt(produce);
    send_block();
    for (; owner_ < last; ++owner_) announce(0);
  } else {
    consume();
  }
  if (failure_) std::rethrow_exception(failure_);
}

bool LineRelay::pass(std::string_view line, double fraction) {
  const int last = comm_.size() - 1;
  for (; owner_ < std::min(static_cast<int>(fraction * comm_.size()), last); ++owner_) {
    send_block();
    announce(0);
  }
  if (owner_ == last) {
    if (wanted_) parse_(line);
  } else {
    block_.append(line).push_back(terminator_);
    if (block_.size() >= 1 << 18) send_block();
  }
  return wanted_;
}

void LineRelay::send_block() {
  if (block_.empty()) return;
  announce(std::ssize(block_));
  comm_.send(owner_, std::span<const char>(block_));
  block_.clear();
}

void LineRelay::announce(Index size) {
  bool healthy = true;
  comm_.receive(owner_, std::span(&healthy, 1));
  wanted_ = wanted_ && healthy;
  comm_.send(owner_, std::span<const Index>(&size, 1));
}

void LineRelay::consume() {
  const int reader = comm_.size() - 1;
  while (true) {
    const bool healthy = !failure_;
    Index size = 0;
    comm_.send(reader, std::span(&healthy, 1));
    comm_.receive(reader, std::span(&size, 1));
    if (size == 0) return;
    block_.resize(size + Lines::padding);
    comm_.receive(reader, std::span(block_).first(size));
    attempt([&] {
      for (std::string_view rest(block_.data(), size); healthy && !rest.empty();) {
        const std::size_t length = rest.find(terminator_);
        parse_(rest.substr(0, length));
        rest.remove_prefix(length + 1);
      }
    });
  }
}

void LineRelay::attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
}

}  // namespace rowflock::io
