#include "codec/records/record_decoder.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <numeric>

#include "base/arrow_result.h"
#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "codec/arrow/columns.h"
#include "codec/csv/decoder.h"
#include "codec/csv/odd_cells.h"
#include "codec/json/kind_counts.h"
#include "codec/records/row_parser.h"
#include "codec/records/typed_rows.h"
#include "model/schema/schema_growth.h"

namespace freshet::codec {
namespace {

using Kinds = Format::Kind;

std::vector<std::int32_t> counting_to(std::size_t count) {
  std::vector<std::int32_t> numbers(count);
  std::ranges::iota(numbers, 0);
  return numbers;
}

// Puts the rows of several writers back in their records' order.
Result<Decoded> interleave(std::vector<Decoded> parts, const std::shared_ptr<arrow::Schema>& schema) {
  if (parts.size() == 1) return std::move(parts[0]);
  Decoded all;
  arrow::RecordBatchVector batches{arrow::RecordBatch::MakeEmpty(schema).ValueOrDie()};
  for (const Decoded& part : parts) {
    TRY_ASSIGN(batches.emplace_back(), conform(*part.rows.batch, schema));
    all.rows.records.append_range(part.rows.records);
    all.rejections.append_range(part.rejections);
    all.rescued.append_range(part.rescued);
  }
  std::vector<std::int32_t> order = counting_to(all.rows.records.size());
  std::ranges::sort(order, {}, [&](std::int32_t row) { return all.rows.records[row]; });
  std::ranges::sort(all.rows.records);
  TRY_ASSIGN(const BatchPtr joined, checked(arrow::ConcatenateRecordBatches(batches)));
  TRY_ASSIGN(all.rows.batch, take_rows(joined, order));
  return all;
}

}  // namespace

// The messages of one writer.
struct RecordDecoder::Group {
  std::vector<std::string_view> bodies;
  std::vector<std::int32_t> records;
};

RecordDecoder::RecordDecoder(const Format& format, Decoding decoding, Schema known, FindSchema find_schema)
    : decoding_(std::move(decoding)),
      writers_(format, decoding_, std::move(find_schema)),
      schema_(starting_schema(decoding_, std::move(known))) {
  const bool of_tables = format.container == Format::Container::table;
  const bool of_files = format.container == Format::Container::file;
  follows_tables_ = of_tables && !decoding_.declared;
  is_headerless_json_ = of_tables || (of_files && format.kind != Kinds::lines && format.kind != Kinds::protobuf);
  if (!of_files && (format.kind == Kinds::csv || format.kind == Kinds::tsv)) {
    message_layout_ = std::make_shared<csv::Layout>(csv::stated_layout(csv::options_for(format, format.kind)));
  }
}

Result<Decoded> RecordDecoder::decode(std::span<const std::string_view> records, const RecordForm& form,
                                      std::span<const FileRun> files) {
  TRY_ASSIGN(Decoded decoded, files.empty() ? decode_own_fields(records, form)
                                            : decode_with_paths(records, form, {files.begin(), files.end()}));
  return finish_batch(std::move(decoded));
}

Result<Decoded> RecordDecoder::decode_own_fields(std::span<const std::string_view> records, const RecordForm& form) {
  if (form.rows) {
    TRY_ASSIGN(const Schema stated, from_arrow(*form.rows->schema()));
    return decode_typed_rows({form.rows->Slice(0, std::ssize(records)), counting_to(records.size())}, stated);
  }
  if (const csv::Layout* layout = form.csv ? form.csv.get() : message_layout_.get())
    return projection_ ? decode_projected_csv(records, *layout) : decode_csv(records, *layout);
  return is_headerless_json_ ? decode_json(records) : decode_messages(records);
}

Result<Decoded> RecordDecoder::decode_with_paths(std::span<const std::string_view> records, const RecordForm& form,
                                                 std::vector<FileRun> files) {
  // A column that the file itself has stays as it is there, with its nulls.
  Schema own;
  for (const std::string& name : form.rows ? form.rows->schema()->field_names() : std::vector<std::string>{})
    own.push_back({name});
  for (const csv::Column& column : form.csv ? std::span(form.csv->columns) : std::span<const csv::Column>())
    own.push_back({column.name});
  std::map<std::string, std::size_t> files_with_value;
  for (FileRun& file : files) {
    std::erase_if(file.values, [&](const PathValue& each) {
      return find_field(own, each.name) != nullptr || (projection_ && !projection_->wants(each.name));
    });
    for (const PathValue& each : file.values) files_with_value[fold_case(each.name)] += each.value ? 1 : 0;
  }
  // A `not null` column may be missing from a record, if its folder gives the value.
  std::set<std::string> given;
  for (const Field& field : schema_) {
    if (field.required && files_with_value[fold_case(field.name)] == files.size()) given.insert(field.name);
  }
  set_required(given, false);
  auto decoded = decode_own_fields(records, form);
  set_required(given, true);
  TRY(decoded);
  TRY(fill_path_columns(files, decoding_, schema_, *decoded));
  return decoded;
}

void RecordDecoder::set_required(const std::set<std::string>& columns, bool required) {
  for (const std::string& name : columns) {
    find_field(schema_, name)->required = required;
    find_field(decoding_.declared.value(), name)->required = required;
  }
}

Result<Decoded> RecordDecoder::decode_csv(std::span<const std::string_view> records, const csv::Layout& layout) {
  Decoded decoded = csv::decode(records, layout, decoding_, schema_, findings_);
  count_stored_kinds(*decoded.rows.batch, schema_, Strings::are_text, tallies_);
  for (std::size_t index = 0; index < layout.columns.size(); ++index) {
    const csv::Column& column = layout.columns[index];
    if (!column.sampled && column.name != csv::name_of_unnamed(index)) named_columns_.insert(column.name);
    const auto odd = layout.odd_cells.find(column.name);
    const Field* field = odd == layout.odd_cells.end() ? nullptr : find_field(schema_, column.name);
    if (field == nullptr || text_columns_.contains(column.name)) continue;
    if (field->kind == Kind::string ||
        (field->typing == Typing::widening && csv::is_serial_date(column.name, odd->second)))
      text_columns_[column.name] = csv::describe_odd_cell(column.name, odd->second, column.style);
  }
  return decoded;
}

std::set<std::string> RecordDecoder::blank_columns() const {
  if (!decoding_.admits_new_columns()) return {};
  std::set<std::string> blank = named_columns_;
  std::erase_if(blank, [&](const std::string& name) { return find_field(schema_, name) != nullptr; });
  return blank;
}

Result<Decoded> RecordDecoder::decode(std::span<const Message> messages) {
  return decode_groups(messages).and_then(std::bind_front(&RecordDecoder::finish_batch, this));
}

Result<Decoded> RecordDecoder::finish_batch(Decoded decoded) {
  if (add_unseen_hints(schema_, decoding_.hints)) {
    TRY_ASSIGN(decoded.rows.batch, conform(*decoded.rows.batch, to_arrow(schema_)));
  }
  if (!decoding_.declared && count_columns(schema_) > decoding_.max_columns)
    return invalid("{}", describe_too_many_columns(schema_, decoding_.max_columns));
  return decoded;
}

Result<Decoded> RecordDecoder::decode_messages(std::span<const std::string_view> records) {
  std::vector<Message> messages;
  messages.reserve(records.size());
  for (std::string_view body : records) {
    TRY_ASSIGN(const Writer* writer, writers_.of(body));
    messages.push_back({static_cast<std::int32_t>(messages.size()), writer, body});
  }
  return decode_groups(messages);
}

Result<Decoded> RecordDecoder::decode_groups(std::span<const Message> messages) {
  std::vector<const Writer*> in_order;
  std::map<const Writer*, Group> groups;
  for (const auto& [record, writer, body] : messages) {
    Group& group = groups[writer];
    if (group.records.empty()) in_order.push_back(writer);
    group.bodies.push_back(body);
    group.records.push_back(record);
  }
  std::vector<Decoded> parts;
  for (const Writer* writer : in_order) {
    TRY_ASSIGN(parts.emplace_back(), decode_group(*writer, groups.at(writer)));
  }
  return interleave(std::move(parts), to_arrow(schema_));
}

Result<Decoded> RecordDecoder::decode_group(const Writer& writer, const Group& group) {
  if (!writer.parser && writer.problem.empty()) {
    learn(projected(writer.columns));
    TRY_ASSIGN(Decoded decoded, decode_json(group.bodies, !writer.columns.empty()));
    decoded.renumber(group.records);
    return decoded;
  }
  Rows rows;
  std::vector<Rejection> unreadable;
  for (std::size_t index = 0; index < group.bodies.size(); ++index) {
    if (const auto read = writer.parser ? writer.parser->append(group.bodies[index]) : invalid("{}", writer.problem)) {
      rows.records.push_back(group.records[index]);
    } else {
      unreadable.push_back({group.records[index], kUnreadableRule, read.error().message});
    }
  }
  if (rows.records.empty()) return Decoded{{arrow::RecordBatch::MakeEmpty(to_arrow(schema_)).ValueOrDie()}, unreadable};
  rows.batch = writer.parser->finish();
  if (std::string warning = writer.parser->warning(); !warning.empty()) warnings_.insert(std::move(warning));
  TRY_ASSIGN(Decoded decoded, decode_typed_rows(rows, writer.columns));
  decoded.rejections.append_range(unreadable);
  return decoded;
}

Result<Decoded> RecordDecoder::decode_json(std::span<const std::string_view> records, bool has_stated_types) {
  if (!json_ || json_->schema() != schema_) json_ = make_json_decoder(decoding_, schema_);
  TRY_ASSIGN(Decoded decoded, json_->decode(projection_ ? projection_->apply(records) : records));
  schema_ = json_->schema();
  findings_.ignored.insert_range(json_->findings().ignored);
  findings_.changed.insert_range(json_->findings().changed);
  if (!has_stated_types) has_mixed_kinds_ |= json_->count_kinds(tallies_);
  return decoded;
}

Result<Decoded> RecordDecoder::decode_projected_csv(std::span<const std::string_view> records,
                                                    const csv::Layout& layout) {
  Decoding wanted{.declared = Schema{}, .hints = decoding_.hints};
  for (const csv::Column& column : layout.columns) {
    if (!projection_->wants(column.name)) continue;
    Field field = column.sampled.value_or(Field{});
    field.name = column.name;
    wanted.declared->push_back(std::move(field));
  }
  grow(schema_, starting_schema({.hints = decoding_.hints}, *wanted.declared));
  Findings others;
  return csv::decode(records, layout, wanted, schema_, others);
}

Schema RecordDecoder::projected(Schema stated) const {
  if (projection_) std::erase_if(stated, [&](const Field& field) { return !projection_->wants(field.name); });
  return stated;
}

Result<Decoded> RecordDecoder::decode_typed_rows(const Rows& rows, const Schema& stated) {
  if (projection_) {
    if (const Schema wanted = projected(stated); wanted.size() < stated.size()) {
      TRY_ASSIGN(const BatchPtr part, conform(*rows.batch, to_arrow(wanted)));
      return decode_typed_rows({part, rows.records}, wanted);
    }
  }
  learn(stated);
  TRY_ASSIGN(Decoded decoded, fit_rows(rows, stated, schema_, decoding_, findings_.ignored));
  count_stored_kinds(*decoded.rows.batch, schema_, Strings::are_text, tallies_);
  return decoded;
}

void RecordDecoder::learn(const Schema& stated) {
  if (follows_tables_) {
    schema_ = learned_from(stated, decoding_);
    for (Field& field : schema_) forbid_widening(field);
    return;
  }
  if (decoding_.admits_new_columns()) grow(schema_, learned_from(stated, decoding_));
}

Result<std::string> RecordDecoder::payload(std::string_view record, std::size_t index, const RecordForm& form) {
  if (form.csv) return csv::to_json(record, *form.csv, schema_);
  if (!form.rows) return std::string(record);
  if (last_typed_rows_ != form.rows) {
    TRY_ASSIGN(rows_as_json_, rows_as_json(*form.rows));
    last_typed_rows_ = form.rows;
  }
  return dynamic_cast<const arrow::StringArray&>(*rows_as_json_).GetString(static_cast<std::int64_t>(index));
}

std::set<std::string> RecordDecoder::warnings() const {
  std::set<std::string> warnings = warnings_;
  for (const std::string& path : findings_.ignored) {
    warnings.insert(text("the field '{}' is not in the declared schema, and is left out (`extra_fields`)", path));
  }
  return warnings;
}

}  // namespace freshet::codec
