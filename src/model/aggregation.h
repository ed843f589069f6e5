#pragma once
// Aggregates, the states that they keep, and joins to lookups.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "model/schema.h"
#include "model/steps.h"
#include "model/table_name.h"

namespace freshet {

struct Finalize {
  std::string by;
  Duration after{};
};

struct Aggregation {
  Located query;
  std::optional<Duration> window;
  std::optional<Located> time;
  std::optional<Finalize> finalize;
  bool appends = false;
  bool is_lookup = false;
  std::vector<std::string> key;  // The grouped columns in the order that `to` gives them, if it does.
  std::string cache_folder;      // On the worker's own disk.
};

// Side files that were written together. A pane is what leaves the state as one: a minute of a window, or a value of
// the column that finalizes. It is in microseconds.
struct StateSegment {
  std::string states;
  std::string panes;  // Which groups each pane has. Only of a window.
  std::string rows;   // The finished rows that it changed. Only of a lookup.
  std::int64_t entries = 0;
  Bytes size = 0;
  std::int64_t oldest_pane = 0;
  std::int64_t newest_pane = 0;
};

// What a checkpoint holds for an aggregate.
struct AggregateState {
  std::string definition;                // What the states mean; empty without an aggregate.
  std::vector<StateSegment> segments;    // Oldest first.
  std::optional<std::int64_t> frontier;  // The newest pane seen, from which a window or `finalize` counts back.
  Time horizon;                          // Slices up to here can no longer be told apart.
};

// A lookup as one of its commits left it.
struct LookupView {
  Aggregation aggregation;
  std::string location;
  AggregateState state;
  Schema columns;  // Empty before its first row.
};

struct Join {
  std::string name;
  std::string lookup;  // The flow.
  TableName table;
  std::vector<std::string> columns;  // That hold the lookup's key, in its order.
  Duration wait{};
  bool is_inner = false;
  Place place;
  LookupView view;  // Filled in for each sync.
};

}  // namespace freshet
