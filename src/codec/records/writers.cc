#include "codec/records/writers.h"

#include <nlohmann/json.hpp>

#include "codec/avro/rows.h"
#include "codec/protobuf/rows.h"
#include "codec/records/declared_schema.h"
#include "codec/records/row_parser.h"
#include "codec/records/typed_rows.h"

namespace freshet::codec {
namespace {

using json = nlohmann::ordered_json;
using Kinds = Format::Kind;

constexpr std::size_t kLargestJsonSchema = 4 * kMiB;

Result<Writer> avro_writer(const std::string& schema, const std::vector<std::string>& references,
                           const Decoding& decoding) {
  TRY_ASSIGN(avro::Node parsed, avro::parse_schema(schema, references));
  TRY_ASSIGN(auto parser, avro::DatumParser::make(std::move(parsed), decoding));
  return Writer{.parser = std::move(parser)};
}

Result<Writer> protobuf_writer(Result<std::shared_ptr<protobuf::Types>> types, const std::vector<int>& indexes,
                               bool is_glue = false) {
  TRY(types);
  TRY_ASSIGN(const auto* type, is_glue ? (*types)->find_in_name_order(indexes.front()) : (*types)->find(indexes));
  return Writer{*std::move(types), protobuf::make_parser(*type)};
}

// A JSON Schema only lends its types. Where it cannot, they are inferred.
Writer json_writer(const RegisteredSchema& schema) {
  std::map<std::string, std::string> inlined;
  const auto with_references = [&](const std::string& written) {
    std::size_t size = 0;
    return json::parse(
        written,
        [&](int depth, json::parse_event_t event, json& value) {
          const bool refers =
              event == json::parse_event_t::object_end && value.contains("$ref") && value["$ref"].is_string();
          const auto target = refers ? inlined.find(value["$ref"].get<std::string>()) : inlined.end();
          if (target != inlined.end()) size += target->second.size();
          if (target != inlined.end() && size < kLargestJsonSchema) value = json::parse(target->second, nullptr, false);
          return depth < 8 * kMaxNesting;
        },
        false);
  };
  for (const auto& [name, written] : schema.references) inlined[name] = with_references(written).dump();
  const auto declared = parse_schema_file(inlined.empty() ? schema.text : with_references(schema.text).dump());
  return {.columns = declared ? declared->columns : Schema{}};
}

Result<Writer> registered_writer(const RegisteredSchema& schema, const std::vector<int>& indexes, bool is_glue,
                                 const Decoding& decoding) {
  if (schema.type == RegisteredSchema::Type::json) return json_writer(schema);
  if (schema.type == RegisteredSchema::Type::protobuf) {
    return protobuf_writer(
        protobuf::Types::from_source(schema.text, {schema.references.begin(), schema.references.end()}), indexes,
        is_glue);
  }
  return avro_writer(schema.text, schema.referenced_texts(), decoding);
}

}  // namespace

Result<const Writer*> Writers::of(std::string_view& message) {
  // Bare Avro and lines may start with a zero; JSON and Protobuf cannot.
  if (format_.kind == Kinds::lines || (!find_schema_ && format_.kind == Kinds::avro)) return &without_header();
  const auto header = take_schema_id(message, find_schema_ != nullptr);
  if (!header) return &without_header();
  const SchemaId& id = *header;
  if (!find_schema_) {
    if (format_.kind == Kinds::protobuf) take_message_type(message);
    static const Writer kNeedsRegistry{.problem = "it starts as messages with a schema registry do; set `registry`"};
    return format_.kind == Kinds::protobuf || message.starts_with('{') ? &without_header() : &kNeedsRegistry;
  }

  auto known = registered_.find(id);
  if (known == registered_.end()) {
    TRY_ASSIGN(auto schema, find_schema_(id));
    known = registered_.emplace(id, Registered{std::move(schema)}).first;
  }
  auto& [schema, by_message_type] = known->second;
  const bool is_glue = id.kind == SchemaId::Kind::glue_version;
  std::vector<int> indexes;
  if (schema && schema->type == RegisteredSchema::Type::protobuf)
    indexes = is_glue ? take_glue_message_type(message) : take_message_type(message);
  const auto [writer, is_new] = by_message_type.try_emplace(indexes);
  if (is_new) {
    writer->second = checked_writer(
        within(text("schema {}", id.name()), schema ? registered_writer(*schema, indexes, is_glue, decoding_)
                                                    : invalid("the registry does not have it")));
  }
  return &writer->second;
}

const Writer& Writers::without_header() {
  if (headerless_writer_) return *headerless_writer_;
  if (format_.kind == Kinds::lines)
    return headerless_writer_.emplace(checked_writer(Writer{.parser = make_line_parser()}));
  if (!format_.writer_schema.empty())
    return headerless_writer_.emplace(checked_writer(avro_writer(format_.writer_schema, {}, decoding_)));
  if (!format_.descriptor.empty()) {
    return headerless_writer_.emplace(
        checked_writer(protobuf_writer(protobuf::Types::from_descriptor(format_.descriptor, format_.message), {})));
  }
  const bool is_binary = format_.kind == Kinds::avro || format_.kind == Kinds::protobuf;
  static const Writer kLacksHeader{.problem =
                                       "it does not start with a schema's id, as messages with a `registry` must"};
  return headerless_writer_.emplace(is_binary && find_schema_ ? kLacksHeader : Writer{});
}

Writer Writers::checked_writer(Result<Writer> writer) const {
  if (writer && writer->parser) writer->columns = writer->parser->columns();
  const Result<void> usable =
      writer.and_then([&](const Writer& each) { return check_stated(each.columns, decoding_); });
  return usable ? *std::move(writer) : Writer{.problem = usable.error().message};
}

}  // namespace freshet::codec
