#pragma once

namespace rowflock::cli {

/// Spares Open MPI its search for networks if all ranks are on this node, and its helper process if
/// there is no launcher. What the user or the site has set stands. Call this before MPI_Init.
void shorten_startup();

}  // namespace rowflock::cli
