#include "codec/cdc/connect_type.h"

#include <openssl/evp.h>

#include <algorithm>
#include <map>

#include "base/calendar.h"
#include "base/decimal.h"
#include "base/text.h"
#include "codec/arrow/column_builder.h"
#include "codec/avro/logical_types.h"

namespace freshet::codec::cdc {
namespace {

using Form = ConnectType::Form;

constexpr std::int64_t kMicro = 1000;
constexpr std::int64_t kMilli = 1000 * kMicro;
// What Debezium sends for PostgreSQL's infinite timestamps without a zone. Those with one come as words.
constexpr std::int64_t kInfinity = 9223372036825200000;
constexpr std::int64_t kMinusInfinity = -9223372036832400000;

struct Meaning {
  Kind kind;
  Form form = Form::plain;
  std::int64_t tick_nanos = 0;
};

// By a schema's name, as the "Data type mappings" of Debezium's connectors list them. Other names change nothing.
const std::map<std::string, Meaning, std::less<>>& meanings() {
  static const std::map<std::string, Meaning, std::less<>> kMeanings{
      {"io.debezium.data.VariableScaleDecimal", {Kind::string, Form::scale_and_unscaled}},
      {"io.debezium.time.Date", {Kind::date, Form::ticks_since_1970}},
      {"io.debezium.time.Timestamp", {Kind::timestamp, Form::ticks_since_1970, kMilli}},
      {"io.debezium.time.MicroTimestamp", {Kind::timestamp, Form::ticks_since_1970, kMicro}},
      {"io.debezium.time.NanoTimestamp", {Kind::timestamp, Form::ticks_since_1970, 1}},
      {"io.debezium.time.ZonedTimestamp", {Kind::timestamptz}},
      {"io.debezium.time.Time", {Kind::string, Form::ticks_since_midnight, kMilli}},
      {"io.debezium.time.MicroTime", {Kind::string, Form::ticks_since_midnight, kMicro}},
      {"io.debezium.time.NanoTime", {Kind::string, Form::ticks_since_midnight, 1}},
      {"org.apache.kafka.connect.data.Date", {Kind::date, Form::ticks_since_1970}},
      {"org.apache.kafka.connect.data.Timestamp", {Kind::timestamp, Form::ticks_since_1970, kMilli}},
      {"org.apache.kafka.connect.data.Time", {Kind::string, Form::ticks_since_midnight, kMilli}},
  };
  return kMeanings;
}

// A number that no decimal column can hold is kept as its text.
ConnectType decimal_type(std::optional<int> precision, int scale) {
  const int digits = precision.value_or(kMaxDecimalDigits);
  const bool fits = digits > 0 && digits <= kMaxDecimalDigits && scale >= 0 && scale <= digits;
  return {fits ? Field{.kind = Kind::decimal, .precision = digits, .scale = scale} : Field{}, Form::unscaled, scale};
}

ConnectType with_meaning(ConnectType type, std::string_view name) {
  const auto meaning = meanings().find(name);
  if (meaning == meanings().end()) return type;
  return {
      .column = {.kind = meaning->second.kind}, .form = meaning->second.form, .tick_nanos = meaning->second.tick_nanos};
}

void add_child(ConnectType& parent, ConnectType child, std::string name) {
  child.column.required = parent.column.kind == Kind::map && parent.children.empty();
  child.column.name = std::move(name);
  parent.column.children.push_back(child.column);
  parent.children.push_back(std::move(child));
}

Result<std::string> bytes_of(const Datum& datum) {
  if (datum.type == Datum::Type::bytes) return datum.value;
  const std::string& base64 = datum.value;
  std::string bytes(base64.size(), '\0');
  const int size =
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(base64.data()), static_cast<int>(base64.size()));
  const int padding = base64.ends_with("==") ? 2 : base64.ends_with('=') ? 1 : 0;
  if (datum.type != Datum::Type::text || size < padding) return invalid("it is not Base64");
  bytes.resize(size - padding);
  return bytes;
}

Result<std::string> decimal_text(const Datum& datum, int scale) {
  if (datum.type == Datum::Type::literal) return datum.value;  // `decimal.format: NUMERIC`
  TRY_ASSIGN(const std::string bytes, bytes_of(datum));
  if (auto spelled = avro::spell_decimal(bytes, scale)) return *std::move(spelled);
  return invalid("it has too many digits");
}

Result<std::int64_t> micros_of(const Datum& datum, std::int64_t tick_nanos) {
  const auto ticks = parse_number<std::int64_t>(datum.value);
  if (ticks && (*ticks == kInfinity || *ticks == kMinusInfinity)) return *ticks;
  const Int128 nanos = Int128{ticks.value_or(0)} * tick_nanos;
  if (!ticks || nanos % kMicro != 0 || nanos / kMicro != static_cast<std::int64_t>(nanos / kMicro))
    return invalid("it is not a whole number of microseconds");
  return static_cast<std::int64_t>(nanos / kMicro);
}

// MySQL's TIME may be negative, or longer than a day.
std::string time_text(std::int64_t micros) {
  constexpr std::uint64_t kSecond = 1'000'000;
  const std::uint64_t size = micros < 0 ? -static_cast<std::uint64_t>(micros) : micros;
  const std::uint64_t seconds = size / kSecond;
  return text("{}{:02}:{:02}:{:02}{}", micros < 0 ? "-" : "", seconds / 3600, seconds / 60 % 60, seconds % 60,
              size % kSecond == 0 ? "" : text(".{:06}", size % kSecond));
}

Result<std::string> text_of(const Datum& datum, const ConnectType& type) {
  switch (type.form) {
    case Form::unscaled: return decimal_text(datum, type.scale);
    case Form::scale_and_unscaled:
      return decimal_text(datum["value"], parse_number<int>(datum["scale"].value).value_or(0));
    case Form::ticks_since_midnight: return micros_of(datum, type.tick_nanos).transform(time_text);
    case Form::plain:
    case Form::ticks_since_1970: return type.column.kind == Kind::binary ? bytes_of(datum) : datum.value;
  }
  std::unreachable();
}

Result<void> append_scalar(const Datum& datum, const ConnectType& type, ColumnBuilder& column) {
  const Kind kind = type.column.kind;
  if (type.form != Form::scale_and_unscaled && datum.type >= Datum::Type::list) return invalid("it is not one value");
  if (kind == Kind::date) {
    const auto days = parse_number<std::int32_t>(datum.value);
    if (!days) return invalid("it is not a number of days");
    column.add(*days);
  } else if (type.form == Form::ticks_since_1970) {
    TRY_ASSIGN(const std::int64_t micros, micros_of(datum, type.tick_nanos));
    column.add(micros);
  } else if (kind == Kind::timestamptz && datum.value.ends_with("infinity")) {
    column.add(datum.value.starts_with('-') ? kMinusInfinity : kInfinity);
  } else {
    TRY_ASSIGN(const std::string written, text_of(datum, type));
    if (kind == Kind::binary) {
      column.add_bytes(written);
    } else if ((kind == Kind::string && !is_utf8(written)) || !column.add_parsed(written))
      return invalid("'{}' is not of type {}", excerpt(written), type_name(type.column));
  }
  return {};
}

Result<void> append_nested(const Datum& datum, const ConnectType& type, ColumnBuilder& column) {
  const Kind kind = type.column.kind;
  std::vector<ColumnBuilder>& children = column.children();
  if (datum.type != (kind == Kind::list ? Datum::Type::list : Datum::Type::object))
    return invalid("it is not of type {}", excerpt(type_name(type.column)));
  if (kind == Kind::structure) {
    for (std::size_t index = 0; index < children.size(); ++index) {
      const std::string& name = type.children[index].column.name;
      const bool in_order = index < datum.items.size() && datum.items[index].name == name;
      children[index].pad(column.length());
      const auto added = append(in_order ? datum.items[index] : datum[name], type.children[index], children[index]);
      if (!added) return within(text("'{}'", name), added);
    }
    column.end_struct();
    return {};
  }
  for (const Datum& item : datum.items) {
    if (kind == Kind::map) children.front().add_bytes(item.name);
    TRY(append(item, type.children.back(), children.back()));
  }
  column.end_list();
  return {};
}

}  // namespace

const ConnectType* ConnectType::member(std::string_view name) const {
  const auto found =
      std::ranges::find_if(children, [&](const ConnectType& child) { return child.column.name == name; });
  return found == children.end() ? nullptr : &*found;
}

Result<ConnectType> type_of(const Datum& schema) {
  static const std::map<std::string, Kind> kKinds{
      {"boolean", Kind::boolean}, {"int8", Kind::int32},    {"int16", Kind::int32},    {"int32", Kind::int32},
      {"int64", Kind::int64},     {"float", Kind::float32}, {"double", Kind::float64}, {"string", Kind::string},
      {"bytes", Kind::binary},    {"array", Kind::list},    {"map", Kind::map},        {"struct", Kind::structure}};
  const Datum& parameters = schema["parameters"];
  if (schema["name"].value == "org.apache.kafka.connect.data.Decimal") {
    return decimal_type(parse_number<int>(parameters["connect.decimal.precision"].value),
                        parse_number<int>(parameters["scale"].value).value_or(0));
  }
  if (!kKinds.contains(schema["type"].value))
    return invalid("its schema has the unknown type '{}'", excerpt(schema["type"].value));
  ConnectType type{{.kind = kKinds.at(schema["type"].value)}};
  const auto add = [&](const Datum& child, const std::string& name) {
    return type_of(child).transform([&](ConnectType inner) { add_child(type, std::move(inner), name); });
  };
  if (type.column.kind == Kind::list) TRY(add(schema["items"], "element"));
  if (type.column.kind == Kind::map) {
    add_child(type, {}, "key");
    TRY(add(schema["values"], "value"));
  }
  if (type.column.kind == Kind::structure) {
    for (const Datum& field : schema["fields"].items) TRY(add(field, field["field"].value));
  }
  return with_meaning(std::move(type), schema["name"].value);
}

ConnectType type_of(const avro::Node& schema) {
  // What the Avro converters write when the database states no precision.
  constexpr int kNoPrecision = 64;
  if (schema.logical_type == "decimal")
    return decimal_type(schema.precision == kNoPrecision ? std::nullopt : std::optional(schema.precision),
                        schema.scale);
  ConnectType type;
  Kind& kind = type.column.kind;
  switch (schema.type) {
    case avro::Type::choice: {
      const auto branch =
          std::ranges::find_if(schema.children, [](const avro::Node& node) { return node.type != avro::Type::null; });
      return branch == schema.children.end() ? type : type_of(*branch);
    }
    case avro::Type::boolean: kind = Kind::boolean; break;
    case avro::Type::int32: kind = Kind::int32; break;
    case avro::Type::int64: kind = Kind::int64; break;
    case avro::Type::float32: kind = Kind::float32; break;
    case avro::Type::float64: kind = Kind::float64; break;
    case avro::Type::bytes:
    case avro::Type::fixed: kind = Kind::binary; break;
    case avro::Type::record: kind = Kind::structure; break;
    case avro::Type::array: kind = Kind::list; break;
    case avro::Type::map:
      kind = Kind::map;
      add_child(type, {}, "key");
      break;
    case avro::Type::null:
    case avro::Type::string:
    case avro::Type::enumeration: break;
  }
  for (const avro::Node& child : schema.children)
    add_child(type, type_of(child), kind == Kind::structure ? child.name : kind == Kind::list ? "element" : "value");
  return with_meaning(std::move(type), schema.connect_name);
}

Result<void> append(const Datum& datum, const ConnectType& type, ColumnBuilder& column) {
  if (datum.is_null()) {
    column.pad(column.length() + 1);
    return {};
  }
  return is_nested(type.column.kind) ? append_nested(datum, type, column) : append_scalar(datum, type, column);
}

}  // namespace freshet::codec::cdc
