// The transforms that are SQL.
#include <arrow/record_batch.h>

#include "worker/steps/edit.h"
#include "worker/steps/row_selection.h"
#include "worker/steps/transforms.h"

namespace freshet::worker {

Result<codec::Rows> apply(const DeriveStep& step, const codec::Rows& rows, Scope& scope) {
  codec::Rows derived = rows;
  for (const auto& [name, expression] : step.columns) {
    TRY_ASSIGN(const auto output, scope.run(sql::Form::expression, expression, derived, "derive " + name));
    if (output.batch->num_columns() > 1)
      return invalid_at(expression.place, "the expression gives several columns; use `sql`");
    TRY_ASSIGN(derived, select_rows(derived, output.rows));
    TRY_ASSIGN(derived.batch,
               set_column(*derived.batch, name, output.batch->num_columns() == 1 ? output.batch->column(0) : nullptr));
  }
  return derived;
}

Result<codec::Rows> apply(const SqlStep& step, const codec::Rows& rows, Scope& scope) {
  TRY_ASSIGN(const auto output, scope.run(sql::Form::query, step.query, rows, "sql"));
  codec::Rows result{output.batch};
  for (const std::int32_t row : output.rows) result.records.push_back(rows.records[row]);
  return result;
}

}  // namespace freshet::worker
