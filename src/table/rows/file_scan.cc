#include "table/rows/file_scan.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <set>

#include "base/arrow_result.h"
#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "table/iceberg/foreign_types.h"
#include "table/iceberg/literal.h"
#include "table/iceberg/name_mapping.h"
#include "table/live_files.h"
#include "table/parquet/reader.h"
#include "table/rows/foreign_values.h"

namespace freshet::table {
namespace {

using iceberg::NameMapping;

// Gives a file's fields the names that their ids have in the table.
class Renamer {
 public:
  // `columns` must outlive the renamer.
  Renamer(const Schema& columns, std::optional<NameMapping> mapping, bool falls_back_to_names)
      : mapping_(std::move(mapping)), falls_back_to_names_(falls_back_to_names) {
    learn(columns);
  }

  [[nodiscard]] std::string column_name(const std::string& stored, int id) const {
    return name_of(stored, id_of(stored, id, mapping_ ? &*mapping_ : nullptr));
  }

  arrow::FieldVector rename_columns(const arrow::FieldVector& fields) {
    return rename(fields, mapping_ ? &*mapping_ : nullptr);
  }

  // Whether the columns that were renamed hold the table's field with this id.
  [[nodiscard]] bool has_seen(int id) const { return seen_.contains(id); }

 private:
  // Stands for the id of a field that has none, and that the table's name mapping does not know either.
  static constexpr int kUnmapped = std::numeric_limits<int>::max();

  void learn(const Schema& fields) {
    for (const Field& field : fields) {
      fields_[field.id] = &field;
      learn(field.children);
    }
  }

  // `mapping` is of the field's own level, and null if the table has none.
  static int id_of(const std::string& stored, int id, const NameMapping* mapping) {
    if (id > 0 || mapping == nullptr) return id;
    const iceberg::MappedField* mapped = iceberg::find_mapped(*mapping, stored);
    return mapped != nullptr ? mapped->id.value_or(kUnmapped) : kUnmapped;
  }

  static const NameMapping* mapping_inside(const NameMapping* mapping, const std::string& stored) {
    static const NameMapping kEmpty;
    if (mapping == nullptr) return nullptr;
    const iceberg::MappedField* mapped = iceberg::find_mapped(*mapping, stored);
    return mapped != nullptr ? &mapped->fields : &kEmpty;
  }

  [[nodiscard]] std::string name_of(const std::string& stored, int id) const {
    if (const auto known = fields_.find(id); id > 0 && known != fields_.end()) return known->second->name;
    // No column's name holds a NUL, so a dropped column is not taken for a later one of its name.
    return id <= 0 || falls_back_to_names_ ? stored : text("{}{}", '\0', stored);
  }

  arrow::FieldVector rename(const arrow::FieldVector& fields, const NameMapping* mapping) {
    arrow::FieldVector renamed;
    renamed.reserve(fields.size());
    for (const auto& field : fields) {
      const int id = id_of(field->name(), codec::field_id_of(*field), mapping);
      renamed.push_back(rename_children(field, field->name(), mapping)->WithName(name_of(field->name(), id)));
    }
    return renamed;
  }

  // `role` is the field's name in the mapping, which for the parts of a list or map is not the file's.
  std::shared_ptr<arrow::Field> rename_children(const std::shared_ptr<arrow::Field>& field, const std::string& role,
                                                const NameMapping* mapping) {
    const int id = id_of(role, codec::field_id_of(*field), mapping);
    seen_.insert(id);
    const NameMapping* inner = mapping_inside(mapping, role);
    const arrow::DataType& type = *field->type();
    switch (type.id()) {
      case arrow::Type::STRUCT: return field->WithType(arrow::struct_(rename(type.fields(), inner)));
      case arrow::Type::LIST: return field->WithType(arrow::list(rename_children(type.field(0), "element", inner)));
      case arrow::Type::LARGE_LIST:
        return field->WithType(arrow::large_list(rename_children(type.field(0), "element", inner)));
      case arrow::Type::MAP: {
        const arrow::DataType& pair = *type.field(0)->type();
        return field->WithType(std::make_shared<arrow::MapType>(rename_children(pair.field(0), "key", inner),
                                                                rename_children(pair.field(1), "value", inner)));
      }
      case arrow::Type::FIXED_SIZE_BINARY: {
        // Not every writer marks a UUID's bytes as such.
        const bool is_uuid =
            fields_.contains(id) && iceberg::foreign_type(*fields_.at(id)) == iceberg::ForeignType::uuid;
        return is_uuid ? field->WithType(stored_field(*fields_.at(id))->type()) : field;
      }
      default: return field;
    }
  }

  std::optional<NameMapping> mapping_;
  bool falls_back_to_names_;
  std::map<int, const Field*> fields_;
  std::set<int> seen_;
};

// A column that has this one value in every row.
Result<codec::ArrayPtr> repeat_literal(const Field& field, std::string literal, std::int64_t count) {
  literal = iceberg::canonical_literal(field.kind, std::move(literal));
  if (field.kind == Kind::decimal) literal = iceberg::fixed_literal(iceberg::decimal_of(literal));
  const auto type = stored_field(field)->type();
  arrow::BufferVector buffers{nullptr};
  if (arrow::is_binary_like(type->id())) {
    buffers.push_back(arrow::Buffer::FromVector(std::vector{0, static_cast<int>(literal.size())}));
  } else if (std::ssize(literal) != std::max<std::int64_t>(1, type->layout().buffers[1].byte_width)) {
    return invalid("its partition value is not of the type of '{}'", field.name);
  }
  buffers.push_back(arrow::Buffer::FromString(std::move(literal)));
  TRY_ASSIGN(const codec::ArrayPtr one, codec::conform(arrow::MakeArray(arrow::ArrayData::Make(type, 1, buffers, 0)),
                                                       codec::to_arrow(field)->type()));
  TRY_ASSIGN(const auto value, checked(one->GetScalar(0)));
  return checked(arrow::MakeArrayFromScalar(*value, count));
}

class Cursor final : public FileCursor {
 public:
  Cursor(const FileScan& scan, const DataFile& file, std::optional<NameMapping> mapping)
      : columns_(scan.columns),
        file_(without_statistics({file}).data),
        renamer_(columns_, std::move(mapping), scan.falls_back_to_names),
        schema_(codec::to_arrow(columns_)) {}

  Result<void> open(storage::Store& store, std::int64_t from) {
    TRY_ASSIGN(reader_, ParquetReader::open(store, file_.path, [&](const std::string& name, int id) {
                 return find_field(columns_, renamer_.column_name(name, id)) != nullptr;
               }));
    fields_ = renamer_.rename_columns(reader_->schema()->fields());
    TRY_ASSIGN(row_, from > 0 ? reader_->seek(from) : 0);
    return {};
  }

  Result<codec::BatchPtr> next() override {
    TRY_ASSIGN(codec::BatchPtr rows, reader_->next());
    if (!rows) return rows;
    row_ += rows->num_rows();
    TRY_ASSIGN(rows, codec::view_as(*rows, fields_));
    TRY_ASSIGN(rows, codec::conform(*rows, schema_));
    if (file_.lower_bounds.empty()) return rows;
    arrow::ArrayDataVector values = rows->column_data();
    TRY(within(file_.path, fill_from_partition(columns_, values)));
    return arrow::RecordBatch::Make(schema_, rows->num_rows(), std::move(values));
  }

  [[nodiscard]] std::int64_t position() const override { return row_; }

 private:
  // A file that was imported from a Hive table has the values of its partition columns only in the manifest.
  Result<void> fill_from_partition(const Schema& fields, arrow::ArrayDataVector& values) const {
    for (std::size_t index = 0; index < fields.size(); ++index) {
      const Field& field = fields[index];
      if (field.kind == Kind::structure) {
        values[index] = values[index]->Copy();
        TRY(fill_from_partition(field.children, values[index]->child_data));
      } else if (const std::string* value = only_value(file_, field.id);
                 value != nullptr && !renamer_.has_seen(field.id)) {
        TRY_ASSIGN(const codec::ArrayPtr filled, repeat_literal(field, *value, values[index]->length));
        values[index] = filled->data();
      }
    }
    return {};
  }

  Schema columns_;
  DataFile file_;
  Renamer renamer_;
  std::shared_ptr<arrow::Schema> schema_;
  std::unique_ptr<ParquetReader> reader_;
  arrow::FieldVector fields_;
  std::int64_t row_ = 0;
};

}  // namespace

Result<std::unique_ptr<FileCursor>> FileScan::open(const DataFile& file, std::int64_t from) const {
  std::optional<NameMapping> mapping;
  if (!file.name_mapping.empty()) {
    TRY_ASSIGN(mapping, iceberg::parse_name_mapping(file.name_mapping));
  }
  auto cursor = std::make_unique<Cursor>(*this, file, std::move(mapping));
  TRY(cursor->open(store, from));
  return cursor;
}

Result<void> FileScan::all(const DataFile& file, const Visit& visit) const {
  TRY_ASSIGN(const auto cursor, open(file, 0));
  for (;;) {
    const std::int64_t first = cursor->position();
    TRY_ASSIGN(const codec::BatchPtr rows, cursor->next());
    if (!rows) return {};
    TRY(visit(rows, first));
  }
}

Result<void> FileScan::except(const DataFile& file, const RowSet& left_out, const Visit& visit) const {
  if (left_out.size() == 0) return all(file, visit);
  return all(file, [&](const codec::BatchPtr& rows, std::int64_t first) -> Result<void> {
    std::vector<std::int32_t> kept;
    for (std::int32_t row = 0; row < rows->num_rows(); ++row) {
      if (!left_out.contains(first + row)) kept.push_back(row);
    }
    TRY_ASSIGN(const codec::BatchPtr rest, codec::take_rows(rows, kept));
    return visit(rest, first);
  });
}

Schema columns_holding(const Schema& schema, const std::vector<std::string>& paths) {
  Schema columns;
  for (const std::string& name : paths) {
    const std::vector<int> path = find_path(schema, name);
    if (!path.empty() && !std::ranges::contains(columns, schema[path[0]])) columns.push_back(schema[path[0]]);
  }
  return columns;
}

}  // namespace freshet::table
