// How far a flow has read. Stored in its table, by the same commit as the rows.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/units.h"
#include "model/aggregation.h"
#include "model/merging.h"
#include "model/schema.h"
#include "model/target.h"

namespace freshet {

// Source records: read = written + quarantined + filtered + skipped. A retry from quarantine reads nothing new,
// so its `quarantined` is negative.
struct Counts {
  std::int64_t read = 0;
  std::int64_t written = 0;
  std::int64_t quarantined = 0;
  std::int64_t filtered = 0;
  std::int64_t skipped = 0;
  std::int64_t rows = 0;  // Added to the table; differs from `written` when a step multiplies rows, or has a key.
  Bytes bytes = 0;        // Of source records.
  std::map<std::string, std::int64_t> failed_checks;  // Rows, by validation.
  std::int64_t removed = 0;  // Rows of earlier commits that were replaced, deleted, or past their retention.
  std::int64_t stale = 0;    // Changes that were older than what their key already had.

  std::int64_t late = 0;  // Rows that came after their window had passed, or after their group was final.
  std::map<std::string, std::int64_t> matched;  // Rows, by join.
  std::map<std::string, std::int64_t> unmatched;

  Counts& operator+=(const Counts& other);
  [[nodiscard]] bool balances() const { return read == written + quarantined + filtered + skipped; }
  bool operator==(const Counts&) const = default;
};

// A stretch of the source that one commit read: bytes of a file, offsets of a partition, or records of a shard.
struct Span {
  std::string part;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  bool restarts = false;  // A setting let it begin elsewhere than where the part's last span ended.
};

struct SeenSegment {
  std::string name;  // Of a side file.
  std::int64_t entries = 0;

  bool operator==(const SeenSegment&) const = default;
};

struct FilesPosition {
  static constexpr std::string_view kTag = "files";
  std::string path;
  std::vector<SeenSegment> seen;  // Oldest first.
  Time listed_at;                 // Of the last full listing whose files are all in the table.
};

struct KafkaPosition {
  static constexpr std::string_view kTag = "kafka";
  std::string topic;
  std::string topic_id;
  std::vector<std::int64_t> offsets;  // The next to read, by partition.
  std::vector<std::int64_t> firsts;   // Where the flow began, by partition.
};

struct ShardPosition {
  std::string sequence;  // Of the last record that was read.
  Time arrived;
  std::int64_t records = 0;
  std::optional<Time> read_until;  // No record that arrived before this is unread.
  bool finished = false;           // Closed, and read to its end.
};

struct KinesisPosition {
  static constexpr std::string_view kTag = "kinesis";
  std::string stream;
  Time created_at;
  std::optional<Time> start;  // For shards of which nothing has been read; unset means their beginning.
  std::map<std::string, ShardPosition> shards;
};

struct InputPosition {
  std::string id;  // Of the flow. Empty until that has made its table.
  TableName table;
  std::int64_t generation = 0;
  std::int64_t commit = 0;
  std::int64_t rows = 0;
};

// A row is read if its `_commit` is at most its input's `commit`, and its `_time` at most `through`.
struct FlowPosition {
  static constexpr std::string_view kTag = "flow";
  Time through;
  std::vector<InputPosition> inputs;
};

struct NoPosition {
  static constexpr std::string_view kTag = "none";
};

// Names its source, which makes it the source's fingerprint too.
using Position = std::variant<NoPosition, FilesPosition, KafkaPosition, KinesisPosition, FlowPosition>;

struct QuarantineFile {
  std::string path;
  std::int64_t records = 0;
  Bytes size = 0;
};

// What one commit does to the quarantine table, which rolls forward from here.
struct QuarantineChange {
  std::vector<QuarantineFile> added;
  std::vector<std::string> removed;
  // After a restore or a reset: a manifest list whose files take the place of all its own. Empty text has none.
  std::optional<std::string> becomes;

  [[nodiscard]] bool empty() const { return added.empty() && removed.empty() && !becomes; }
};

// The types that a flow has learned from its records.
struct InputSchemas {
  Schema source;
  std::map<std::string, Schema> parsed;  // By the column that `parse_json` reads.
  std::vector<std::string> key;          // The fields of change events' keys, or an aggregate's groups.

  bool operator==(const InputSchemas&) const = default;
};

struct Checkpoint {
  std::int64_t commit = 0;  // Never reused, even after a rollback.
  std::string commit_id;
  std::int64_t generation = 0;  // Rises when the table is rolled back, restored or reset.
  Time stream_time;
  std::int64_t last_commit_with_rows = 0;  // The greatest `_commit` in the table, unless later commits removed rows.
  std::int64_t last_commit_with_removals = 0;
  Position position;
  std::string schemas;  // The side file that holds the InputSchemas.
  Counts totals;
  QuarantineChange quarantine;
  MergeState merge;
  AggregateState aggregate;
  std::vector<Undelivered> undelivered;  // Oldest first.
};

}  // namespace freshet
