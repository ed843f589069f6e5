// What the coordinator asks of a worker, and what comes back.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "model/checkpoint.h"
#include "model/data_file.h"
#include "model/flow.h"

namespace freshet {

// Begins where a record begins.
struct FileRange {
  static constexpr std::string_view kTag = "file";
  std::string name;  // As the checkpoint and `_file` have it.
  std::string path;
  Bytes begin = 0;
  Bytes end = 0;
  // A place at or before `begin` with a known number of lines before it, to count on from.
  Bytes anchor = 0;
  std::int64_t anchor_lines = 0;
  bool complete = false;  // Nobody is still writing the file.
  bool is_cut = false;    // `end` is a line break in the middle of the file, which may turn out to be inside a record.
  bool settled = false;   // It has not changed for a while.
  std::optional<std::int64_t> stamp;  // Of an object, which must still have it.
};

struct KafkaRange {
  static constexpr std::string_view kTag = "kafka";
  int partition = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

struct KinesisRecordId {
  std::string sequence;
  Time arrived;
};

// Ends before the first record that arrived after `until`, or that comes after `max_size` of others.
struct KinesisRange {
  static constexpr std::string_view kTag = "kinesis";
  std::string shard;
  std::string first;
  Time until;
  Bytes max_size = 0;
};

// One file of the quarantine table, to be tried again.
struct QuarantineRange {
  static constexpr std::string_view kTag = "quarantine";
  std::string path;
};

// The rows of a flow's table up to a commit and a stream time.
struct RowLimit {
  std::int64_t commit = 0;
  Time time;
};

// Stretches of a flow's files. Of their rows it has those within `to`, but not within `from`.
struct TableRange {
  static constexpr std::string_view kTag = "table";
  struct Piece {
    LiveFile file;
    std::int64_t begin = 0;
    std::int64_t end = 0;
  };
  TableName table;
  Schema columns;  // The table's own.
  Schema united;   // Those that its rows are given.
  std::vector<Piece> pieces;
  RowLimit from;
  RowLimit to;
};

using Range = std::variant<FileRange, KafkaRange, KinesisRange, QuarantineRange, TableRange>;

struct ShardOutcome {
  KinesisRecordId last;
  std::int64_t records = 0;
  std::optional<KinesisRecordId> next;
  bool finished = false;
};

// What reading a range found. A KafkaRange and a QuarantineRange are always read whole, and leave this empty.
struct RangeOutcome {
  Bytes end = 0;  // Short of the range's own end when the last record is unfinished.
  std::int64_t lines = 0;
  std::uint32_t crc = 0;  // CRC-32C of the bytes up to `end`.
  // Why none of the file can be taken. A transient fault means that it may still be being written,
  // and a conflict that it was cut inside a record.
  std::optional<Error> defect;
  ShardOutcome shard;
};

// Where and how data files are written.
struct TableLayout {
  std::string location;
  Schema schema;
  PartitionSpec spec;
  std::string instant;  // Ends each file's name.
};

struct IngestRequest {
  static constexpr std::string_view kTag = "ingest";
  Flow flow;
  std::vector<Range> ranges;
  InputSchemas schemas;
  TableLayout table;
  TableLayout quarantine;
  std::int64_t commit = 0;
  Time stream_time;
  bool sample = false;  // Only learn the types of the first batch.
  int shard = 0;

  // Set by the executor, for a task whose worker has died.
  std::optional<int> batch_records;          // At most so many at a time, into small files, to need less memory.
  std::optional<std::int64_t> careful_from;  // From this record on a batch's worth go one by one, to find the culprit.
};

// Rows whose column holds an earlier time are past their retention.
struct Cutoff {
  int field_id = 0;
  Time time;
};

// Writes the live rows of some files again: to compact, sort or thin them, or to give columns wider types.
struct RewriteRequest {
  static constexpr std::string_view kTag = "rewrite";
  std::string flow;
  std::string stage;
  std::vector<LiveFile> files;
  TableLayout table;
  Bytes file_size = 0;
  std::vector<std::string> sort_by;
  int sort_order_id = 0;
  std::optional<Cutoff> cutoff;
  bool widens = false;  // A column whose field id is gone from the schema is then found by its name.
};

// The keys of the rows that one shard wrote or deleted.
struct ShardChanges {
  std::string log;                       // The path of a key file; empty if there were none.
  std::vector<DataFile> files;           // Of rows, in the order that they were written in.
  std::vector<std::int32_t> partitions;  // Of each file, as the log numbers them.
  std::string truncated_at;
};

// Finds the rows that a commit's changes replace, and takes them out.
struct MergeRequest {
  static constexpr std::string_view kTag = "merge";
  std::string flow;
  Merging merging;
  TableLayout table;
  std::vector<LiveFile> stored;
  std::vector<ShardChanges> shards;  // In source order.
  MergeState state;
  Time stream_time;
  Bytes file_size = 0;
  bool lists_removed = false;  // For an outside target.
};

// The partial states that one shard made of its rows.
struct ShardStates {
  std::string path;                             // Of a key file; empty if there were no rows.
  std::map<std::int64_t, std::int64_t> newest;  // For each slice, the frontier that its rows alone would make.
};

// What the stages of an aggregate share.
struct AggregateJob {
  std::string flow;
  Aggregation aggregation;
  std::string location;
  AggregateState state;
};

// Adds the shards' states to those stored, and merges all that each changed group has.
struct RollUpRequest {
  static constexpr std::string_view kTag = "aggregation";
  AggregateJob job;
  std::vector<ShardStates> shards;
  Time stream_time;
};

// Runs HAVING and SELECT on merged states, and writes the rows.
struct ProcessRequest {
  static constexpr std::string_view kTag = "processing";
  AggregateJob job;
  std::string merged;  // The path of a key file.
  TableLayout table;
  std::int64_t commit = 0;
};

// Makes one segment of the newest few.
struct CompactStatesRequest {
  static constexpr std::string_view kTag = "aggregation compaction";
  AggregateJob job;
  int first = 0;
  Time horizon;
};

// Gives an outside system the changes of one commit, unless it has them.
struct DeliverRequest {
  static constexpr std::string_view kTag = "writing";
  std::string flow;
  std::string flow_id;
  OutsideTarget target;
  TableRange rows;
  std::vector<std::string> key;
  std::string removed;  // The path of a key file, or empty.
};

using TaskRequest = std::variant<IngestRequest, RewriteRequest, MergeRequest, RollUpRequest, ProcessRequest,
                                 CompactStatesRequest, DeliverRequest>;

struct TaskResult {
  std::string flow;
  std::string stage;
  std::string worker;
  Duration cpu_time{};
  Bytes peak_memory = 0;
  // Set by the executor.
  Duration waited{};
  Duration elapsed{};
  Counts counts;

  std::vector<DataFile> files;
  std::vector<DataFile> quarantine_files;
  std::vector<RangeOutcome> outcomes;  // One per range.
  std::set<std::string> warnings;

  // The types after this task's records, and the columns that the flow's steps make of them.
  InputSchemas schemas;
  Schema output;
  // False if those were not what the request said. The task then wrote nothing, and must run again.
  bool wrote = true;

  ShardChanges changes;
  // Of a merge: the files that must leave the table, or never enter it.
  std::set<std::string> removed;
  MergeState merged;
  std::string removed_keys;  // A side file, if the merge was asked for one.

  // Of an aggregate's stages: the states for the next one, and what the checkpoint is to hold.
  ShardStates states;
  AggregateState aggregate;
  std::int64_t handled = 0;  // States or rows, in a stage that reads no records.
};

}  // namespace freshet
