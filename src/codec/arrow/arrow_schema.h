// Our schemas as Arrow's, and back.
#pragma once

#include <arrow/type_fwd.h>

#include <memory>

#include "base/result.h"
#include "model/schema/schema.h"

namespace freshet::codec {

// Field ids travel as the metadata that Parquet's writer and reader know.
std::shared_ptr<arrow::Field> to_arrow(const Field& field);
std::shared_ptr<arrow::Schema> to_arrow(const Schema& schema);

// The field id in that metadata, or 0 if the field has none.
int field_id_of(const arrow::Field& field);

// The nearest types that a table can store. Fields with no type yet (Arrow's null, or nothing but that inside)
// are left out.
Result<Schema> from_arrow(const arrow::Schema& schema);

}  // namespace freshet::codec
