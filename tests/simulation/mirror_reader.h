// What a new reader of each mirror would find, by the format's own rules.
#pragma once

#include "iceberg_reader.h"

namespace freshet::simulation {

struct DeltaVersion {
  std::int64_t snapshot_id = 0;                         // Iceberg's, that it claims to show.
  std::map<std::string, std::set<std::int64_t>> files;  // With their deleted positions.
};

// A file's name up to its first dot.
std::string stem_of(const std::string& path);

// Both return nothing until the mirror can be opened. read_hudi() gives the data files that a reader would read.
std::optional<DeltaVersion> read_delta(const World& world, storage::Store& store, const std::string& location);
std::optional<std::set<std::string>> read_hudi(const World& world, const std::string& location);

}  // namespace freshet::simulation
