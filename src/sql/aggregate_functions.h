// Each supported aggregate as SQL over ordinary columns: from rows to a state, from states to one, and to a value.
//
// States are stored, so a recipe's states must keep their meaning in every later release.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace freshet::sql {

// One use of an aggregate function.
struct AggregateCall {
  struct Order {
    bool descends = false;
    bool has_nulls_first = false;
  };
  std::string function;
  std::size_t arguments = 0;
  bool is_distinct = false;
  std::vector<Order> orders;  // Their expressions follow the arguments, as further inputs.
};

// In its SQL, @0, @1 and so on are the inputs, @f is the filter, #0 to #2 are the states, and #m is `prepared`.
// Text between [[ and ]] is left out if it names an input that has no type yet.
struct Recipe {
  struct State {
    std::string partial;  // Left out if it names an input that has no type yet.
    std::string merge;
  };
  std::vector<State> states;
  std::string value;
  std::string prepared;  // For each state, from all those that it is merged with.
  // It is count(DISTINCT). Values may be taken out of the list in state 0, if state 1 then counts them.
  bool counts_values = false;
};

Result<Recipe> recipe_for(const AggregateCall& call);

// DuckDB's macros over aggregates, which its catalog does not list as aggregates.
bool is_aggregate_macro(const std::string& function);

}  // namespace freshet::sql
