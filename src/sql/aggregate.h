#pragma once

#include <map>
#include <memory>
#include <string_view>

#include "sql/aggregate_split.h"
#include "sql/engine.h"

namespace freshet::sql {

// The code of an error for a column that is neither in GROUP BY nor inside an aggregate function.
constexpr std::string_view kUngroupedCode = "freshet.ungrouped";

// The SQL of an aggregate's stages. A state's columns are its groups, and then what each call keeps; a column that has
// no type yet is left out. For one thread.
class Aggregate {
 public:
  // The columns that come before the states in what load() returns.
  enum Lead : std::uint8_t { kSlice, kPane, kNewest, kRows, kLeads };

  struct Finished {
    codec::BatchPtr rows;
    std::vector<std::int64_t> ids;  // Of the groups that HAVING has kept, ascending.
  };

  // The last one that this thread opened is kept, as opening costs more than a small slice does.
  static Result<std::shared_ptr<Aggregate>> open(const Aggregation& aggregation);

  // As it was first opened: the length of its window, its `finalize.after` and its cache folder may be another's.
  [[nodiscard]] const Aggregation& definition() const { return aggregation_; }
  [[nodiscard]] const SplitQuery& split() const { return split_; }
  // The columns of a state that hold its groups.
  [[nodiscard]] std::vector<std::string> group_columns() const;
  // The two columns of a state that each count(DISTINCT) has. See Recipe::counts_values.
  struct DistinctColumns {
    std::string values;
    std::string count;
  };
  [[nodiscard]] std::vector<DistinctColumns> distinct_columns() const;

  // `rows` are those of split().rows, with __slice, __commit and __place, which order them. One state for each group,
  // slice and pane; or, if the aggregate replaces its states, one for each row, in the order of __place.
  Result<codec::BatchPtr> load(const arrow::RecordBatch& rows);
  // Both take states whose first column is __id. merge() gives one state for each id, in the order of the ids.
  Result<codec::BatchPtr> merge(const arrow::RecordBatch& states);
  Result<Finished> finish(const arrow::RecordBatch& states);

 private:
  struct Prepared {
    Schema input;
    Statement statement;
    std::vector<std::string> untyped;
  };
  using MakeSql = std::string (Aggregate::*)(const Schema&) const;

  explicit Aggregate(Aggregation aggregation) : aggregation_(std::move(aggregation)) {}
  [[nodiscard]] std::string load_sql(const Schema& rows) const;
  [[nodiscard]] std::string merge_sql(const Schema& states) const;
  [[nodiscard]] std::string finish_sql(const Schema& states) const;
  [[nodiscard]] bool has_all_states(const Schema& states) const;
  Result<codec::BatchPtr> run(MakeSql make_sql, const arrow::RecordBatch& input);
  [[nodiscard]] std::unexpected<Error> explain(Error error) const;

  Aggregation aggregation_;
  std::unique_ptr<Engine> engine_;
  SplitQuery split_;
  std::map<std::string, Prepared> prepared_;
};

}  // namespace freshet::sql
