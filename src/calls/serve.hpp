#pragma once

#include <string>

namespace rowflock::calls {

/// The life of one of the Workers' ranks: it performs calls until their socket is closed.
[[noreturn]] void serve(const std::string& socket_name);

}  // namespace rowflock::calls
