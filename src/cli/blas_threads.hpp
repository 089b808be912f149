#pragma once

namespace rowflock::cli {

/// Ranks already fill the cores, but OpenBLAS starts a thread for each core as it is loaded, before
/// main(). The program therefore loads its libraries while confined to one core. Call this first in
/// main() to lift that again.
void keep_blas_to_one_thread();

}  // namespace rowflock::cli
