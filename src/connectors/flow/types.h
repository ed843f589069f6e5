// The position of the flow connector, and what its reader finds. Its ranges are TableRanges.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/units.h"
#include "connectors/position.h"
#include "model/schema/table_name.h"
#include "model/stored/repairs.h"

namespace freshet::connectors {

struct InputPosition {
  std::string id;  // The input flow's id. Empty until that flow has made its table.
  TableName table;
  std::int64_t generation = 0;
  std::int64_t commit = 0;
  std::int64_t rows = 0;

  // For an input with a key. Its rows up to this commit are read from its data files, and later ones from its change
  // sets.
  std::optional<std::int64_t> changes_after;
  bool has_read_data_files = false;
  std::int64_t changes_read = 0;  // All changes up to this commit have been read.

  // For the input of a view: the sequence number of the last snapshot in which another engine changed rows.
  std::optional<std::int64_t> outside_change;

  // The input's last rollback. Until a commit builds on a rollback, another engine can roll the table forward again.
  // The rollback's generation is then used a second time, for other rows, and only this tells the two apart.
  std::optional<Rollback> rollback;

  [[nodiscard]] bool has_other_rollback_than(const std::optional<Rollback>& last) const {
    return rollback && rollback != last;
  }
};

// How far the member of a database's family is with copying its table.
struct TableCopy {
  std::int64_t version = 0;  // The SourceTable::version that is being copied.
  // The LogOrder at which the copy starts.
  std::int64_t start = 0;
  std::int64_t start_micros = 0;
  std::vector<std::pair<std::string, std::string>> columns;  // The names and types that the member has been given.
  std::vector<std::string> key;
  bool follows_another = false;  // The rows of an earlier copy must go at the end.

  std::string storage;  // A digest of the storage of the table's parts. See ChunkPlanner::survey.
  std::size_t part = 0;
  std::string cursor;  // Where in that part the next chunk begins.
  Bytes done_in_part = 0;

  std::optional<std::string> end;  // Where the database's log was when the last chunk had been read.
  std::string snapshot;            // Of a table without a key, which is read at once.
  // The member has read the log past `end`. Until then it may lack rows, or have some from different times.
  bool is_exact = false;
};

// A row is read if its `_commit` is at most its input's `commit`, and its `_time` at most `through`.
struct FlowPosition {
  static constexpr std::string_view kConnector = "flow";
  static constexpr int kVersion = 1;
  Time through;
  std::vector<InputPosition> inputs;
  std::string view;  // A digest of the view's query.
  std::optional<TableCopy> copy;
};

// A position that cannot be read counts as none: the reader's next sync reports it.
inline std::optional<FlowPosition> readable(const Position& position) {
  return read_position<FlowPosition>(position).value_or(std::nullopt);
}

// What reading a TableRange found.
struct TableOutcome {
  std::int64_t rows = 0;
};

}  // namespace freshet::connectors
