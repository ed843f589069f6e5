#include "codec/arrow/columns.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/util.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>

#include <unordered_map>

#include "base/arrow_result.h"
#include "base/ids.h"
#include "base/text.h"
#include "codec/arrow/column_builder.h"
#include "codec/arrow/runs.h"
#include "codec/json/text.h"

namespace freshet::codec {
namespace {

Result<arrow::ArrayDataVector> conform_fields(const arrow::FieldVector& have, const arrow::ArrayDataVector& values,
                                              const arrow::FieldVector& want, std::int64_t length,
                                              Nanoseconds nanoseconds) {
  std::unordered_map<std::string, std::size_t> by_name;
  for (std::size_t index = 0; index < have.size(); ++index) by_name.emplace(fold_case(have[index]->name()), index);
  arrow::ArrayDataVector conformed;
  for (const auto& field : want) {
    const auto found = by_name.find(fold_case(field->name()));
    const ArrayPtr source =
        found == by_name.end() ? std::make_shared<arrow::NullArray>(length) : arrow::MakeArray(values[found->second]);
    const auto column = conform(source, field->type(), nanoseconds);
    if (!column) TRY(within(text("'{}'", field->name()), column));
    conformed.push_back((*column)->data());
  }
  return conformed;
}

Result<ArrayPtr> spell_uuids(const arrow::FixedSizeBinaryArray& values) {
  arrow::StringBuilder texts;
  for (const auto value : values) TRY(checked(value ? texts.Append(format_uuid(*value)) : texts.AppendNull()));
  return checked(texts.Finish());
}

// Keeps the outer buffers and conforms what is inside.
Result<ArrayPtr> conform_nested(const arrow::Array& values, const std::shared_ptr<arrow::DataType>& type,
                                Nanoseconds nanoseconds) {
  const auto data = values.data()->Copy();
  data->type = type;
  if (type->id() == arrow::Type::STRUCT) {
    TRY_ASSIGN(data->child_data, conform_fields(values.type()->fields(), data->child_data, type->fields(),
                                                data->offset + data->length, nanoseconds));
  } else {
    TRY_ASSIGN(const ArrayPtr items,
               conform(arrow::MakeArray(data->child_data[0]), type->field(0)->type(), nanoseconds));
    data->child_data = {items->data()};
  }
  return arrow::MakeArray(data);
}

}  // namespace

Result<ArrayPtr> conform(const ArrayPtr& values, const std::shared_ptr<arrow::DataType>& type,
                         Nanoseconds nanoseconds) {
  const arrow::Type::type have = values->type_id();
  if (have == arrow::Type::NA) return checked(arrow::MakeArrayOfNull(type, values->length()));
  if (have == arrow::Type::EXTENSION) {
    const ArrayPtr stored = dynamic_cast<const arrow::ExtensionArray&>(*values).storage();
    const bool is_uuid = stored->type_id() == arrow::Type::FIXED_SIZE_BINARY && type->id() == arrow::Type::STRING;
    return is_uuid ? spell_uuids(dynamic_cast<const arrow::FixedSizeBinaryArray&>(*stored))
                   : conform(stored, type, nanoseconds);
  }
  if (!arrow::is_nested(have)) {
    arrow::compute::CastOptions options;
    options.allow_time_truncate = nanoseconds == Nanoseconds::cut;
    return values->type()->Equals(*type) ? values : checked(arrow::compute::Cast(*values, type, options));
  }
  if (have == type->id()) return conform_nested(*values, type, nanoseconds);
  if (have == arrow::Type::LARGE_LIST || have == arrow::Type::FIXED_SIZE_LIST) {
    TRY_ASSIGN(const ArrayPtr list, checked(arrow::compute::Cast(*values, arrow::list(values->type()->field(0)))));
    return conform(list, type, nanoseconds);
  }
  if (type->id() == arrow::Type::STRING) return to_json_text(*values);
  return invalid("{} cannot become {}", values->type()->ToString(), type->ToString());
}

Result<BatchPtr> conform(const arrow::RecordBatch& rows, const std::shared_ptr<arrow::Schema>& schema,
                         Nanoseconds nanoseconds) {
  TRY_ASSIGN(auto columns, conform_fields(rows.schema()->fields(), rows.column_data(), schema->fields(),
                                          rows.num_rows(), nanoseconds));
  return arrow::RecordBatch::Make(schema, rows.num_rows(), std::move(columns));
}

Result<BatchPtr> view_as(const arrow::RecordBatch& rows, const arrow::FieldVector& fields) {
  arrow::ArrayVector columns = rows.columns();
  for (std::size_t index = 0; index < fields.size(); ++index) {
    if (columns[index]->type()->Equals(*fields[index]->type())) continue;
    TRY_ASSIGN(columns[index], checked(columns[index]->View(fields[index]->type())));
  }
  return arrow::RecordBatch::Make(arrow::schema(fields), rows.num_rows(), std::move(columns));
}

Result<BatchPtr> take_rows(const BatchPtr& rows, std::span<const std::int32_t> indexes) {
  std::vector<Run> runs;
  for (const std::int32_t row : indexes) {
    if (runs.empty() || runs.back().end != row) runs.push_back({row, row});
    ++runs.back().end;
  }
  arrow::ArrayDataVector columns;
  for (const auto& column : rows->column_data()) {
    TRY_ASSIGN(columns.emplace_back(), copy_runs(*column, runs));
  }
  return arrow::RecordBatch::Make(rows->schema(), std::ssize(indexes), std::move(columns));
}

Result<ArrayPtr> column_at(const arrow::RecordBatch& rows, const std::vector<int>& path) {
  return checked(arrow::FieldPath(path).GetFlattened(rows));
}

ArrayPtr texts(std::span<const std::string_view> values) {
  const Field field;
  ColumnBuilder column(field, "");
  for (const std::string_view value : values) column.add_bytes(value);
  return arrow::MakeArray(column.finish(column.length(), arrow::utf8()));
}

ArrayPtr repeat(std::int64_t value, const std::shared_ptr<arrow::DataType>& type, std::int64_t count) {
  auto values = arrow::Buffer::FromVector(std::vector<std::int64_t>(count, value));
  return arrow::MakeArray(arrow::ArrayData::Make(type, count, {nullptr, std::move(values)}, 0));
}

}  // namespace freshet::codec
