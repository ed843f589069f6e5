// Operations on whole Arrow columns.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace freshet::codec {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

// What a cast does with digits below a microsecond.
enum class Nanoseconds : std::uint8_t { refuse, cut };

// The same rows under `schema`. Fields are matched by name at every depth; missing ones are null, and others are
// left out. A cast that would change a value fails. Nested values become strings as JSON.
Result<BatchPtr> conform(const arrow::RecordBatch& rows, const std::shared_ptr<arrow::Schema>& schema,
                         Nanoseconds nanoseconds = Nanoseconds::refuse);
Result<ArrayPtr> conform(const ArrayPtr& values, const std::shared_ptr<arrow::DataType>& type,
                         Nanoseconds nanoseconds = Nanoseconds::refuse);

// The same values under other names, at any depth. The types must be laid out alike.
Result<BatchPtr> view_as(const arrow::RecordBatch& rows, const arrow::FieldVector& fields);

// The rows at `indexes`, in that order. The columns must be of types that a table can store.
Result<BatchPtr> take_rows(const BatchPtr& rows, std::span<const std::int32_t> indexes);

// The field that `path` leads to through structs; null where any struct on the way is.
Result<ArrayPtr> column_at(const arrow::RecordBatch& rows, const std::vector<int>& path);

// A column that has `value` in each of `count` rows. `type` is a long or a timestamp.
ArrayPtr repeat(std::int64_t value, const std::shared_ptr<arrow::DataType>& type, std::int64_t count);
// A column of strings.
ArrayPtr texts(std::span<const std::string_view> values);

}  // namespace freshet::codec
