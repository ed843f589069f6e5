#include "codec/arrow/arrow_schema.h"

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include <optional>

#include "base/decimal.h"
#include "base/text.h"

namespace freshet::codec {
namespace {

constexpr const char* kFieldIdKey = "PARQUET:field_id";

arrow::FieldVector to_arrow_fields(const Schema& schema) {
  arrow::FieldVector fields;
  fields.reserve(schema.size());
  for (const Field& field : schema) fields.push_back(to_arrow(field));
  return fields;
}

std::shared_ptr<arrow::DataType> arrow_type(const Field& field) {
  switch (field.kind) {
    case Kind::boolean: return arrow::boolean();
    case Kind::int32: return arrow::int32();
    case Kind::int64: return arrow::int64();
    case Kind::float32: return arrow::float32();
    case Kind::float64: return arrow::float64();
    case Kind::decimal: return arrow::decimal128(field.precision, field.scale);
    case Kind::date: return arrow::date32();
    case Kind::timestamp: return arrow::timestamp(arrow::TimeUnit::MICRO);
    case Kind::timestamptz: return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    case Kind::string:
    case Kind::json: return arrow::utf8();
    case Kind::binary: return arrow::binary();
    case Kind::structure: return arrow::struct_(to_arrow_fields(field.children));
    case Kind::list: return arrow::list(to_arrow(field.children[0]));
    case Kind::map:
      return std::make_shared<arrow::MapType>(to_arrow(field.children[0])->WithNullable(false),
                                              to_arrow(field.children[1]));
  }
  std::unreachable();
}

std::optional<Field> scalar_field(const arrow::DataType& type) {
  switch (type.id()) {
    case arrow::Type::BOOL: return Field{.kind = Kind::boolean};
    case arrow::Type::INT8:
    case arrow::Type::INT16:
    case arrow::Type::INT32:
    case arrow::Type::UINT8:
    case arrow::Type::UINT16: return Field{.kind = Kind::int32};
    case arrow::Type::DURATION:
    case arrow::Type::INT64:
    case arrow::Type::UINT32: return Field{.kind = Kind::int64};
    case arrow::Type::UINT64: return Field{.kind = Kind::decimal, .precision = 20};
    case arrow::Type::HALF_FLOAT:
    case arrow::Type::FLOAT: return Field{.kind = Kind::float32};
    case arrow::Type::DOUBLE: return Field{.kind = Kind::float64};
    case arrow::Type::DATE32:
    case arrow::Type::DATE64: return Field{.kind = Kind::date};
    case arrow::Type::TIMESTAMP:
      return Field{.kind = dynamic_cast<const arrow::TimestampType&>(type).timezone().empty() ? Kind::timestamp
                                                                                              : Kind::timestamptz};
    // Spark has no type for a time of day.
    case arrow::Type::TIME32:
    case arrow::Type::TIME64:
    case arrow::Type::STRING:
    case arrow::Type::LARGE_STRING:
    case arrow::Type::STRING_VIEW: return Field{.kind = Kind::string};
    case arrow::Type::BINARY:
    case arrow::Type::LARGE_BINARY:
    case arrow::Type::BINARY_VIEW:
    case arrow::Type::FIXED_SIZE_BINARY: return Field{.kind = Kind::binary};
    case arrow::Type::DICTIONARY: return scalar_field(*dynamic_cast<const arrow::DictionaryType&>(type).value_type());
    default: break;
  }
  const auto* decimal = dynamic_cast<const arrow::DecimalType*>(&type);
  if (decimal == nullptr || decimal->precision() > kMaxDecimalDigits || decimal->scale() < 0) return std::nullopt;
  return Field{.kind = Kind::decimal, .precision = decimal->precision(), .scale = decimal->scale()};
}

Result<Schema> from_arrow_fields(const arrow::FieldVector& fields, std::string_view parent);

Result<std::optional<Field>> from_arrow_type(const arrow::DataType& type, const std::string& path) {
  Field nested;
  arrow::FieldVector children = type.fields();
  switch (type.id()) {
    case arrow::Type::NA: return std::nullopt;
    case arrow::Type::EXTENSION: {
      const auto& extension = dynamic_cast<const arrow::ExtensionType&>(type);
      return extension.extension_name() == "arrow.uuid" ? Field{.kind = Kind::string}
                                                        : from_arrow_type(*extension.storage_type(), path);
    }
    case arrow::Type::STRUCT: nested.kind = Kind::structure; break;
    case arrow::Type::LIST:
    case arrow::Type::LARGE_LIST:
    case arrow::Type::FIXED_SIZE_LIST:
      nested.kind = Kind::list;
      children = {children[0]->WithName("element")};
      break;
    case arrow::Type::MAP:
      nested.kind = Kind::map;
      children = {children[0]->type()->field(0)->WithName("key"), children[0]->type()->field(1)->WithName("value")};
      break;
    default:
      if (auto scalar = scalar_field(type)) return scalar;
      return invalid("a table cannot store '{}', which is of type {}; cast it to a number or a string", path,
                     type.ToString());
  }
  TRY_ASSIGN(nested.children, from_arrow_fields(children, path));
  const bool typed = nested.kind == Kind::map ? nested.children.size() == 2 : !nested.children.empty();
  return typed ? std::optional(std::move(nested)) : std::nullopt;
}

Result<Schema> from_arrow_fields(const arrow::FieldVector& fields, std::string_view parent) {
  Schema schema;
  for (const auto& source : fields) {
    TRY_ASSIGN(auto field, from_arrow_type(*source->type(), child_path(parent, source->name())));
    if (!field) continue;
    field->name = source->name();
    field->id = field_id_of(*source);
    schema.push_back(*std::move(field));
  }
  return schema;
}

}  // namespace

std::shared_ptr<arrow::Field> to_arrow(const Field& field) {
  if (field.id == 0) return arrow::field(field.name, arrow_type(field));
  return arrow::field(field.name, arrow_type(field), !field.required,
                      arrow::key_value_metadata({kFieldIdKey}, {std::to_string(field.id)}));
}

std::shared_ptr<arrow::Schema> to_arrow(const Schema& schema) { return arrow::schema(to_arrow_fields(schema)); }

int field_id_of(const arrow::Field& field) {
  return field.HasMetadata() ? parse_number<int>(field.metadata()->Get(kFieldIdKey).ValueOr("")).value_or(0) : 0;
}

Result<Schema> from_arrow(const arrow::Schema& schema) { return from_arrow_fields(schema.fields(), ""); }

}  // namespace freshet::codec
