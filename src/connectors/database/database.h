// What the connector of one kind of database implements. The rest of this folder does the same for all kinds.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "base/hindrance.h"
#include "codec/replication/logged_value.h"
#include "connectors/database/source_table.h"
#include "connectors/database/types.h"
#include "model/messages/events.h"

namespace freshet::connectors {

struct DatabaseCatalog {
  std::vector<SourceTable> tables;  // All that the options cover, with or without a problem.
  std::vector<std::string> warnings;
};

// Receives a database's changes, one whole transaction at a time. A table is known by its place in tables().
class ChangeSink {
 public:
  virtual ~ChangeSink() = default;
  [[nodiscard]] virtual const std::vector<SourceTable>& tables() const = 0;
  // The place of the table, if its changes are wanted. An answer holds for as long as revision() stays the same.
  virtual Result<std::optional<int>> place_of(const std::string& log_id,
                                              std::span<const std::string> logged_columns) = 0;
  [[nodiscard]] virtual std::int64_t revision() const = 0;

  // `transaction` is for DatabaseKind::saw.
  virtual void begin(std::int64_t commit_micros, std::string transaction) = 0;
  // An insert has no `before`, and a delete no `after`. An update may lack `before` if its key stays.
  virtual Result<void> change(int place, const codec::LoggedRow* before, codec::LoggedRow* after) = 0;
  virtual Result<void> truncate(int place) = 0;
  // The log does not say what has become of the table's rows. `why` is a warning, unless it is empty.
  virtual void copy_again(int place, const std::string& why) = 0;
  virtual void note_definitions_changed() = 0;
  // Whether to stop after this transaction.
  [[nodiscard]] virtual bool is_full() const = 0;
};

struct LogEnd {
  std::string at;
  std::int64_t micros = 0;  // By the database's clock.
};

// A database's log, as one family follows it. It connects when it needs to, and is thrown away after a failure.
class DatabaseLog {
 public:
  virtual ~DatabaseLog() = default;

  // Names each setting and right that is missing. From a position, it also fails unless the log goes on from there.
  virtual Result<Pending> check(const std::optional<LogPosition>& from) = 0;
  // With `may_publish`, it first has the database log the tables that it can.
  virtual Result<DatabaseCatalog> describe(bool may_publish) = 0;
  // Whether the log shows changes to tables' definitions. If not, the catalog must be read at each sync.
  [[nodiscard]] virtual bool logs_definitions() const = 0;
  // Has the database keep its log from now on, and returns LogPosition::server.
  virtual Result<std::string> start(bool is_reset) = 0;

  // The log's present end. All that is committed by now lies before it.
  virtual Result<LogEnd> find_end() = 0;
  // Reads until `position.at` has passed `end`, or the sink is full. Each call goes on where the last one stopped.
  virtual Result<void> read(LogPosition& position, const std::string& end, ChangeSink& sink,
                            const std::stop_token& stop) = 0;
  // Tells the database that the lake has all changes up to `at`.
  virtual void acknowledge(const std::string& /*at*/) {}
};

// A table, or one of its partitions.
struct CopyPart {
  std::string name;  // See Chunk.
  std::string storage;
  Bytes size = 0;
};

// A connection for reading tables. It is thrown away after a failure.
class TableSession {
 public:
  virtual ~TableSession() = default;

  // The transactions whose changes to the table a SELECT may not see yet, though the log before `at` has them or has
  // missed them. Each is in words, which stay the same while it lasts.
  virtual Result<std::vector<std::string>> unseen_writers(const SourceTable& table, const std::string& at) = 0;
  virtual Result<std::vector<CopyPart>> parts_of(const SourceTable& table) = 0;
  // Where a chunk of about that size ends. Empty if it takes the rest of the part.
  virtual Result<std::string> end_of_chunk(const SourceTable& table, const CopyPart& part, const std::string& begin,
                                           Bytes size) = 0;
  // Nothing that a SELECT has seen so far lies beyond this place in the log.
  virtual Result<std::string> log_position() = 0;

  // Takes one of `turns` locks in the database, and holds it until the session ends. That limits how many sessions copy
  // at once. Returns false if all are taken.
  virtual Result<bool> take_turn(int turns) = 0;
  // Starts reading. For a whole table, it returns the snapshot. A column that is cut is null.
  virtual Result<std::string> begin_chunk(const SourceTable& table, const Chunk& chunk) = 0;
  // Null at the end. A row lasts until the next call.
  virtual Result<const codec::LoggedRow*> next_row() = 0;
  // Gives the unchanged values of `row` as they are now, or nulls if its key has gone. They last until the next call.
  virtual Result<void> read_again(const SourceTable& table, std::string_view transaction, codec::LoggedRow& row) = 0;

  // For `freshet ingest`: describes the tables, and from then on shows them all as they are at one moment.
  virtual Result<DatabaseCatalog> freeze() = 0;
  virtual Result<void> begin_frozen(const SourceTable& table) = 0;
};

// One kind of database, such as MySQL. The object has no state.
class DatabaseKind {
 public:
  virtual ~DatabaseKind() = default;
  [[nodiscard]] virtual std::string_view name() const = 0;
  // `names` has the slot and the publication.
  [[nodiscard]] virtual std::unique_ptr<DatabaseLog> open_log(const ReadSettings& source, const std::string& family,
                                                              const LogPosition& names) const = 0;
  [[nodiscard]] virtual Result<std::unique_ptr<TableSession>> open_session(const ReadSettings& source) const = 0;
  // Whether the place `at` in the log is the place `other`, or a later one.
  [[nodiscard]] virtual bool has_passed(const std::string& at, const std::string& other) const = 0;
  // Whether a snapshot showed a transaction's changes.
  [[nodiscard]] virtual bool saw(const std::string& snapshot, std::string_view transaction) const = 0;
};

// Reading from a database can always be repeated, so a lost answer is only a reason to try again.
template <class T>
void take_unknown_as_transient(Result<T>& result) {
  if (!result && result.error().fault == Fault::outcome_unknown) result.error().fault = Fault::transient;
}

// The failure of a family that cannot go on from its position in the database's log.
inline std::unexpected<Error> log_has_gap(std::string_view why, std::string_view family) {
  return must_reset("{}. The tables stay as they are; `freshet reset {} --yes` copies them again", why, family);
}

}  // namespace freshet::connectors
