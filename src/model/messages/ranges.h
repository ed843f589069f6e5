// The pieces of a source that the coordinator deals to tasks, and what reading each one found.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/units.h"
#include "model/messages/connector_part.h"
#include "model/schema/data_file.h"
#include "model/schema/schema.h"
#include "model/schema/table_name.h"

namespace freshet {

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

constexpr RowLimit kAfterAllRows{.commit = std::numeric_limits<std::int64_t>::max(), .time = Time::max()};

// Stretches of a flow's files. Of their rows it has those within `to`, but not within `from`.
struct TableRange {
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
  std::string flow;  // That writes the table.
  // The files are the table's change sets, and not its data files.
  bool has_change_sets = false;
  // If set, each row says in a column of this name what kind of change it is, and a delete is a row like any other.
  std::string change_column;
  // Otherwise a table with a key gives each row an identity, made of these columns, and a delete is only that identity.
  std::optional<std::vector<std::string>> identity;
};

// A range of a source has a type that only the source's connector knows.
using Range = std::variant<ConnectorPart, QuarantineRange>;

template <class T>
T range_as(const Range& range) {
  return std::get<ConnectorPart>(range).as<T>();
}

template <class T>
std::vector<T> ranges_as(const std::vector<Range>& ranges) {
  std::vector<T> typed;
  typed.reserve(ranges.size());
  for (const Range& range : ranges) typed.push_back(range_as<T>(range));
  return typed;
}

// What reading a range found.
struct RangeOutcome {
  ConnectorPart found;  // What the connector's reader tells its planner. Empty if a range is always read whole.
  // Why nothing of the range can be taken. The commit is then planned again, after Source::set_aside.
  std::optional<Error> defect;
};

}  // namespace freshet
