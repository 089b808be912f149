#pragma once

// The keys of summary.json that rowflock reads again: for to predict, score or resume, and for the
// page.

namespace rowflock::key {

// The run.
constexpr const char* format_version = "format_version";
constexpr const char* command = "command";
constexpr const char* options = "options";
constexpr const char* fingerprint = "fingerprint";
constexpr const char* files = "files";
constexpr const char* notes = "notes";
constexpr const char* seconds = "seconds";
constexpr const char* ranks = "ranks";
// The input, and how it was prepared.
constexpr const char* n = "n";
constexpr const char* d = "d";
constexpr const char* dropped = "dropped";
constexpr const char* columns = "columns";
constexpr const char* chosen = "chosen";
constexpr const char* standardization = "standardization";
constexpr const char* transposed = "transposed";
constexpr const char* means = "means";
constexpr const char* metric = "metric";
// The result.
constexpr const char* k = "k";
constexpr const char* sizes = "sizes";
constexpr const char* part_weights = "part_weights";
constexpr const char* weight_limit = "weight_limit";
constexpr const char* trials = "trials";
constexpr const char* loss_curve = "loss_curve";
constexpr const char* eigenvalues = "eigenvalues";
constexpr const char* next_eigenvalues = "next_eigenvalues";

}  // namespace rowflock::key
