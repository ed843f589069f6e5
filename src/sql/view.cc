#include "sql/view.h"

#include <arrow/record_batch.h>

#include <filesystem>

#include "base/ids.h"
#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "model/schema/schema_growth.h"
#include "sql/arrow_bridge.h"
#include "sql/syntax.h"

namespace freshet::sql {

Result<void> check_view(const Located& query) {
  TRY_ASSIGN(const auto engine, Engine::open());
  TRY(parse_select(engine->database(), {"", query, ""}));
  return {};
}

Result<std::unique_ptr<ViewRun>> ViewRun::open(const View& view, const std::string& parent_folder) {
  std::unique_ptr<ViewRun> run(new ViewRun(view, text("{}/{}", parent_folder, random_uuid())));
  std::error_code failure;
  std::filesystem::create_directories(run->folder_, failure);
  if (failure) return fail(Fault::transient, "cannot make {}: {}", run->folder_, failure.message());
  TRY_ASSIGN(run->engine_, Engine::open_spilling({view.memory, run->folder_}));
  TRY(parse_select(run->engine_->database(), {"", view.query, ""}));
  return run;
}

ViewRun::~ViewRun() {
  insert_ = {};
  engine_.reset();
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

Result<void> ViewRun::begin_input(const std::string& name, const Schema& columns) {
  columns_ = &columns;
  TRY_ASSIGN(const Statement create,
             engine_->prepare(text("CREATE TABLE {} AS FROM {}() LIMIT 0", sql_name(name), kBatchFunction), columns));
  TRY(execute(create));
  TRY_ASSIGN(insert_, engine_->prepare(text("INSERT INTO {} FROM {}()", sql_name(name), kBatchFunction), columns));
  return {};
}

Result<void> ViewRun::add_rows(const arrow::RecordBatch& rows) {
  const auto inserted = engine_->run(insert_, *columns_, rows);
  return inserted ? Result<void>() : explain(inserted.error());
}

Result<void> ViewRun::run(const Visit& visit) {
  const auto statement = engine_->database().prepare(view_.query.text);
  if (!statement) return explain(statement.error());
  auto result = execute_as_stream(*statement);
  if (!result) return explain(result.error());
  for (bool has_more = true; has_more;) {
    TRY_ASSIGN(const codec::BatchPtr rows, to_batch(*result, /*most_chunks=*/1));
    TRY_ASSIGN(Schema columns, at(view_.query.place, codec::from_arrow(*rows->schema())));
    // A sum of integers is a long, as it is in an aggregate.
    for (idx_t index = 0; index < duckdb_column_count(result->address()); ++index) {
      Field* column = find_field(columns, duckdb_column_name(result->address(), index));
      if (column != nullptr && duckdb_column_type(result->address(), index) == DUCKDB_TYPE_HUGEINT)
        *column = {column->name, Kind::int64};
    }
    if (const auto flaw = find_flaw(columns)) return explain(invalid("{}", *flaw).error());
    const auto storable = codec::conform(*rows, codec::to_arrow(columns));
    if (!storable)
      return explain(invalid("{}; cast a sum that outgrows a long to DECIMAL(38,0)", storable.error().message).error());
    TRY(visit(*storable));
    has_more = rows->num_rows() > 0;
  }
  const auto ending = stream_ending(*std::move(result));
  return ending ? ending : explain(ending.error());
}

std::unexpected<Error> ViewRun::explain(Error error) const {
  error.message = "the view: " + short_message(error.message);
  // A smaller commit would not help.
  if (error.fault == Fault::exhausted) error = invalid("{}; raise the cluster's `unit_memory`", error.message).error();
  error.place = view_.query.place.whole_line();
  return std::unexpected(std::move(error));
}

}  // namespace freshet::sql
