#pragma once

#include <exception>

#include "comm/comm.hpp"
#include "io/text/lines.hpp"

namespace rowflock::io {

/// Deals out lines that only one rank, the last, can read. Each rank parses a block while the next
/// one is read. Nothing is allocated once the exchange is under way, so no failure can cut it
/// short.
class LineRelay {
 public:
  /// Collective.
  explicit LineRelay(const Comm& comm);

  /// Runs `produce` on the last rank, and on each other one `consume`, with the source of its text.
  /// Then each rank throws what went wrong on it. Collective.
  void run(const std::function<void()>& produce, const std::function<void(Lines::Fill)>& consume);

  /// For `produce`: whether a line from this far through the text is for the last rank itself.
  /// If not, it must be passed on.
  bool is_own(double fraction);
  void pass(std::string_view text);

  /// False once a rank has failed, and no more lines are wanted.
  bool is_wanted() const { return wanted_; }

 private:
  /// Waits until the present owner has parsed what it got, and sends it the block. An empty one
  /// dismisses it.
  void send_block();
  /// Returns false once this rank is dismissed.
  bool receive_block(bool healthy);
  void dismiss_ranks_below(int rank);

  const Comm& comm_;
  Buffer<char> block_;
  /// The part of the block that is yet to be sent, or parsed.
  Range waiting_;
  int owner_ = 0;
  bool wanted_ = true;
  bool dismissed_ = false;
};

}  // namespace rowflock::io
