#pragma once
// What a coordinator tells of its syncs.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/request_counts.h"
#include "base/result.h"
#include "base/units.h"
#include "model/stored/counts.h"

namespace freshet {

// What is not yet in a flow's result. A number that the source cannot tell is unset.
struct Pending {
  std::optional<std::int64_t> records;
  std::optional<Bytes> bytes;
  std::optional<Time> oldest;                // By the source's own timestamps.
  std::map<std::string, std::int64_t> lags;  // Records, by partition.
  int partitions = 0;                        // Of a topic, or the shards of a stream.
  std::optional<Bytes> retained_wal;         // What a database keeps on its disk for the flow's sake.
  std::string wal_holder;                    // The open transaction that keeps the oldest of that, in words.
  std::optional<Bytes> copy_size;            // Of a database's table that is being copied. `bytes` of it are left.

  // For two sources together. The lags stay as they are.
  Pending& operator+=(const Pending& other) {
    records = records && other.records ? std::optional(*records + *other.records) : std::nullopt;
    bytes = bytes && other.bytes ? std::optional(*bytes + *other.bytes) : std::nullopt;
    if (!oldest || (other.oldest && other.oldest < oldest)) oldest = other.oldest;
    partitions += other.partitions;
    return *this;
  }
};

// A file that a sync has left out, and that holds records which are not in the table.
struct HeldInput {
  std::string name;
  std::string why;
  Time since;          // When it was last changed.
  Bytes bytes = 0;     // That are unread.
  bool fails = false;  // It fails each sync. Otherwise it waits for its end to be written.

  bool operator==(const HeldInput&) const = default;
};

// A command, or a repair that a flow makes by itself, which has the flow's turn.
struct OpenCommand {
  std::string name;  // Such as "rewind". Empty for one that reads no records.
  Time since;
  Bytes done = 0;  // Of its source.
  Bytes total = 0;
};

enum class Severity : std::uint8_t { info, warning, error };

// What a sync's time goes to.
enum class Phase : std::uint8_t {
  source,    // Asking what there is to read.
  lookups,   // Waiting for the flows that it joins.
  tasks,     // Running tasks, and waiting for units to run them.
  catalog,   // Loading the table, committing and publishing.
  services,  // Compaction and cleaning.
  target,    // Delivering to an outside system.
};

struct TaskRecord {
  std::string stage;
  std::string worker;
  std::int64_t commit = 0;  // That it worked towards.
  Time finished_at;
  Duration waited{};  // For a unit.
  Duration elapsed{};
  Duration cpu_time{};
  Bytes peak_memory = 0;
  std::int64_t records = 0;
  Bytes bytes = 0;
};

struct CommitRecord {
  std::int64_t number = 0;
  Time started_at;  // When its tasks were planned.
  Time finished_at;
  Duration in_catalog{};
  int shards = 0;
  Counts counts;
};

// A flow's table as a sync last saw it.
struct TableTotals {
  std::string flow_id;  // Empty until the flow has made its table.
  Counts totals;
};

struct SyncRecord {
  static constexpr std::size_t kMostKept = 1000;  // Of its commits and of its tasks: the newest.

  std::string flow;
  Time triggered_at;
  std::optional<Time> finished_at;
  std::optional<Pending> backlog;  // At the trigger. Unset until the source has answered, or if it was not asked.
  Counts counts;
  std::vector<CommitRecord> commits;
  std::vector<TaskRecord> tasks;
  std::map<Phase, Duration> time;  // So far.
  Phase phase = Phase::catalog;    // The phase that the sync is in, or failed in.
  std::optional<Error> error;
  bool was_stopped = false;  // By a pause, a new definition or the coordinator's end. That is no error.
  std::optional<TableTotals> table;
  RequestCounts requests{};  // To object stores, by the coordinator and by its tasks. Set when the sync has ended.
  Time phase_since;
  std::map<Phase, Duration> in_store;  // The part of `time` in which the coordinator waited for an object store.
  std::vector<HeldInput> held;
};

// Is called on the threads that run syncs, so it must be quick.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void task_finished(const std::string& /*flow*/, const TaskRecord& /*task*/) {}
  // Is called after a commit of any stage. A failure fails the sync, so a lookup that cannot be loaded for serving
  // shows as delayed.
  virtual Result<void> committed(const std::string& /*flow*/) { return {}; }
  // All topics, folders or routed values that a family has now.
  virtual void members_found(const std::string& /*family*/, const std::vector<std::string>& /*values*/) {}
  // A line of the flow's log.
  virtual void logged(const std::string& /*flow*/, Severity /*severity*/, const std::string& /*message*/) {}
  // The flow's health is stored by now.
  virtual void sync_finished(const SyncRecord& /*sync*/) {}
};

}  // namespace freshet
