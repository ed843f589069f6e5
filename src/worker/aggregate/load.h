#pragma once

#include "model/messages/ingest_task.h"
#include "sql/aggregate.h"
#include "table/rows/sort_keys.h"
#include "worker/aggregate/state_files.h"

namespace freshet::worker {

// What sql::Aggregate::load() made of some rows.
struct LoadedStates {
  codec::BatchPtr leads;
  codec::BatchPtr states;
  Schema columns;  // Of the states.
  table::SortKeys keys;

  [[nodiscard]] std::optional<std::int64_t> lead(sql::Aggregate::Lead column, std::int64_t row) const;
};

// The rows are ordered by `commits`, and then by their places from `first_place` on.
Result<LoadedStates> load_states(sql::Aggregate& aggregate, const arrow::RecordBatch& rows,
                                 const codec::ArrayPtr& commits, std::int64_t first_place);

// The end of `aggregation load`: one shard's rows become partial states.
class AggregateLoad {
 public:
  AggregateLoad(storage::Store& store, const IngestRequest& request);

  // `rows` is the output of the split query's `rows` part.
  Result<void> add(const codec::BatchPtr& rows);
  Result<ShardStates> finish();

 private:
  Result<void> flush();

  const IngestRequest& request_;
  StateWriter writer_;
  std::vector<codec::BatchPtr> held_;
  Bytes held_size_ = 0;
  std::int64_t rows_ = 0;
  ShardStates states_;
};

// The result over these rows alone, by way of every stage, without regard to a window.
Result<codec::BatchPtr> try_aggregate(sql::Aggregate& aggregate, const arrow::RecordBatch& rows);

}  // namespace freshet::worker
