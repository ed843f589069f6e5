// The options, position and ranges that the connectors of databases share.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/invariant.h"
#include "base/units.h"
#include "connectors/reader.h"

namespace freshet::connectors {

struct OneCopy;

struct DatabaseOptions {
  std::vector<std::string> patterns;  // Globs over SCHEMA.TABLE.
  std::vector<std::string> excluded;
  std::string slot;  // These two are empty unless the user has made them.
  std::string publication;
  int copy_connections = 0;
  // For `freshet ingest`, whose one pattern is a table's name. It stays in the coordinator.
  std::shared_ptr<OneCopy> one_copy;

  [[nodiscard]] bool covers(const std::string& table) const;
};

// How far a family's log has got in the database's.
struct LogPosition {
  // In a checkpoint it has its connector's name instead.
  static constexpr std::string_view kConnector = "database";
  static constexpr int kVersion = 1;
  std::string server;  // What tells the database from one that was made anew or restored.
  std::string slot;
  std::string publication;
  std::string at;             // PostgreSQL's LSN, or MySQL's GTID set.
  std::int64_t sequence = 0;  // The number of the next record.
  std::int64_t micros = 0;    // The time of the last one. See LogOrder.
  bool is_one_copy = false;   // The table was filled by `freshet ingest`, and has no log.

  bool operator==(const LogPosition&) const = default;
};

Position store_position(const LogPosition& position, std::string_view connector);
Result<std::optional<LogPosition>> load_position(Position position, std::string_view connector);

// A stretch of a table, which one short query reads.
struct Chunk {
  std::string part;     // The table or partition, as SQL. Empty for the whole table, under one snapshot.
  std::string storage;  // The part's storage when the copy began.
  std::string begin;    // In the database's own terms. Empty for no bound.
  std::string end;
};

// Records on their way from the coordinator to a worker: a few in the message itself, and many in a file.
struct SpoolPiece {
  std::string bytes;
  std::string path;
  std::uint32_t checksum = 0;
};

// What a family has captured, for its log.
struct CapturedRange {
  std::vector<std::string> members;
  std::map<std::string, std::string> tables;
  std::vector<SpoolPiece> pieces;
};

// Some rows of one table. They come from a chunk, from the log's files, or from a spool.
struct RowsRange {
  std::string table;  // A stored SourceTable.
  std::optional<Chunk> chunk;
  std::string log_files;  // A TableRange, as a message.
  std::vector<SpoolPiece> pieces;
  std::int64_t generation = 0;  // Of the log.
  LogOrder start;               // Of the copy.
  bool clears = false;          // The rows of earlier copies go.
  bool is_exact = false;        // See TableCopy.
  std::string snapshot;
};

struct RowsOutcome {
  std::int64_t records = 0;  // Of the log.
  std::string snapshot;      // Under which a whole table was read.
};

// Numbers a family's records so that they still rise after a reset, and so that a copy comes just before a record.
inline std::int64_t order_number(std::int64_t generation, std::int64_t sequence, bool is_copy) {
  INVARIANT(generation < (1 << 15));
  return (generation << 48) + (2 * sequence) + (is_copy ? 0 : 1);
}

}  // namespace freshet::connectors

namespace freshet {

// Only this folder's forms.cc has their form, though each kind of database uses them.
extern template std::string to_message(const connectors::DatabaseOptions&);
extern template Result<connectors::DatabaseOptions> from_message(std::string_view);

}  // namespace freshet
