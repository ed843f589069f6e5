// An aggregate's query, taken apart by DuckDB's own parser. How it is split does not depend on the input's columns.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/definition/aggregation.h"
#include "sql/aggregate_functions.h"
#include "sql/database.h"

namespace freshet::sql {

struct SplitQuery {
  // FROM and WHERE, row by row. It gives the groups as __g0 and so on, the inputs of call 0 as __a0_0 and so on, its
  // filter as __f0, and `time` as __at and the group that finalizes as __by, both in microseconds.
  Located rows;
  std::vector<Recipe> recipes;   // One for each distinct call of an aggregate function.
  std::vector<std::string> key;  // The output column of each group; empty for one that has none.
  std::optional<std::size_t> finalizing_group;
  // What goes before and after a FROM that has __id, the groups, and the calls' values as __v0 and so on.
  std::string select;
  std::string having;
};

Result<SplitQuery> split_aggregate(Database& database, const Aggregation& aggregation);

}  // namespace freshet::sql
