#include "codec/csv/decoder.h"

#include <algorithm>

#include "base/text.h"
#include "codec/csv/plain_cell.h"
#include "codec/json/text.h"
#include "codec/records/row_parser.h"
#include "model/schema/schema_growth.h"

namespace freshet::codec::csv {
namespace {

static_assert(kRecordPadding >= ColumnBuilder::kShortText);

// Whether a column of an inferred type takes the value as it is.
bool holds(const Field& field, const Reading& value) {
  const bool is_small = value.kind == Kind::int64 && is_small_integer(value.text);
  switch (field.kind) {
    case Kind::int32: return value.kind == Kind::int64;
    case Kind::int64: return value.kind == Kind::int64 && (is_small || field.typing != Typing::widening);
    case Kind::float32:
    case Kind::float64: return value.kind == Kind::float64 || is_small;
    case Kind::decimal: return value.kind == Kind::float64 || value.kind == Kind::int64;
    case Kind::timestamp:
    case Kind::timestamptz: return value.kind >= Kind::date && value.kind <= field.kind;
    case Kind::boolean:
    case Kind::date:
    case Kind::string:
    case Kind::json:
    case Kind::binary:
    case Kind::structure:
    case Kind::list:
    case Kind::map: return value.kind == field.kind;
  }
  std::unreachable();
}

// Where the user asked for a boolean, its other spellings will do too.
std::string_view as_boolean(std::string_view word) {
  const auto is_among = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view each) { return same_name(word, each); });
  };
  return is_among({"1", "t", "y", "yes"}) ? "true" : is_among({"0", "f", "n", "no"}) ? "false" : word;
}

std::string cell_as_json(std::string_view cell, const Style& style, const Field* field) {
  if (field != nullptr && field->kind == Kind::json && is_json(cell)) return std::string(cell);
  if (field != nullptr && (field->kind == Kind::string || field->kind == Kind::json)) return json_string(cell);
  const bool wants_boolean = field != nullptr && field->kind == Kind::boolean && is_chosen(field->typing);
  std::string scratch;
  const Reading value = read_cell(wants_boolean ? as_boolean(trim(cell)) : cell, style, scratch);
  if (value.kind == Kind::string || value.is_doubtful) return json_string(cell);
  return value.kind <= Kind::float64 ? fold_case(value.text) : json_string(value.text);
}

// Appends rows to columns of one fixed schema.
class Parser final : public RowParser {
 public:
  Parser(const Layout& layout, Schema schema, const Decoding& decoding, Findings& findings)
      : RowParser(std::move(schema)),
        layout_(layout),
        findings_(findings),
        splitter_(layout.dialect),
        forbids_extra_(decoding.declared && decoding.extra_fields == ExtraFields::invalid),
        rescues_(decoding.rescues) {
    for (const Column& column : layout.columns) {
      const Field* field = find_field(columns(), column.name);
      targets_.push_back(field == nullptr ? -1 : field - columns().data());
    }
    for (const Field& field : columns()) {
      if (field.required) required_.push_back(&field - columns().data());
    }
  }

  // Of the last row that was appended, or refused.
  [[nodiscard]] bool was_malformed() const { return malformed_; }
  // Its values that have no column, or do not fit theirs, by their own types.
  [[nodiscard]] const Schema& strays() const { return strays_; }
  [[nodiscard]] const std::vector<Rescue>& rescued() const { return rescued_; }

 private:
  Result<void> parse(std::string_view record, ColumnBuilder& row) override {
    strays_.clear();
    rescued_.clear();
    malformed_ = true;
    if (!splitter_.split(record))
      return invalid("a quote is not closed, or text follows it; see `csv: {{quote, escape}}`");
    const std::vector<std::string_view>& cells = splitter_.cells();
    if (!has_width(cells, layout_)) {
      return invalid(
          "the row has {} fields, but there are {} columns; `csv: {{{}: true}}` would admit it, and `freshet reset` "
          "reads a file again",
          cells.size(), targets_.size(), cells.size() < targets_.size() ? "pad_rows" : "trim_rows");
    }
    malformed_ = false;
    Result<void> outcome;
    for (std::size_t index = 0; index < std::min(cells.size(), targets_.size()); ++index) {
      const std::string_view cell = cells[index];
      if (is_null(cell, layout_.options)) continue;
      ColumnBuilder* column = targets_[index] < 0 ? nullptr : &row.children()[targets_[index]];
      if (column != nullptr) column->pad(row.length());
      if (column != nullptr && add(*column, cell, layout_.columns[index].style)) [[likely]]
        continue;
      auto refused = refuse(column, cell, layout_.columns[index]);
      if (outcome) outcome = std::move(refused);
    }
    TRY(outcome);
    for (const std::ptrdiff_t index : required_) {
      if (row.children()[index].length() <= row.length())
        return invalid("'{}' is missing, but is declared `not null`", columns()[index].name);
    }
    row.end_struct();
    return {};
  }

  bool add(ColumnBuilder& column, std::string_view cell, const Style& style) {
    const Kind kind = column.field().kind;
    if (kind != Kind::string && kind != Kind::binary)
      return add_plain_cell(column, cell, style) || add_unusual_cell(column, cell, style);
    column.add_padded_bytes(cell);
    return true;
  }

  [[gnu::noinline]] bool add_unusual_cell(ColumnBuilder& column, std::string_view cell, const Style& style) {
    const Field& field = column.field();
    if (field.kind == Kind::json) {
      column.add_bytes(is_json(cell) ? std::string(cell) : json_string(cell));
      return true;
    }
    const Reading value = read_cell(cell, style, scratch_);
    if (value.is_doubtful) return false;
    if (field.kind == Kind::float64 && value.kind == Kind::float64 && !is_chosen(field.typing) &&
        !is_small_integer(value.text))
      findings_.check_double(field.name, value.text, parse_number<double>(value.text).value_or(0));
    if (!is_chosen(field.typing)) return holds(field, value) && column.add_parsed(value.text);
    return column.add_parsed(field.kind == Kind::boolean ? as_boolean(value.text) : value.text);
  }

  Result<void> refuse(const ColumnBuilder* target, std::string_view cell, const Column& column) {
    const Reading value = read_cell(cell, column.style, scratch_);
    strays_.push_back(value.type());
    strays_.back().name = column.name;
    if (target == nullptr) {
      return forbids_extra_
                 ? invalid("'{}' is not in the declared schema; declare it, or set `extra_fields`", column.name)
                 : Result<void>();
    }
    if (value.is_doubtful) return invalid("{}", describe_doubt(column.name, cell, value.kind));
    const Field& field = target->field();
    if (rescues_ && !field.required) {
      rescued_.push_back({.path = field.name, .value = std::string(cell)});
      return {};
    }
    const std::string fix = field.typing == Typing::declared
                                ? "correct the record or the declared schema"
                                : text("`columns: {{{}: string}}` would admit it", field.name);
    return invalid("'{}' is of type {}, which cannot hold \"{}\"; {}", field.name, excerpt(type_name(field)),
                   excerpt(cell), fix);
  }

  const Layout& layout_;
  Findings& findings_;
  Splitter splitter_;
  bool forbids_extra_;
  bool rescues_;
  std::vector<Rescue> rescued_;
  std::vector<std::ptrdiff_t> targets_;  // For each of the file's columns; negative if the schema lacks it.
  std::vector<std::ptrdiff_t> required_;
  std::string scratch_;
  bool malformed_ = false;
  Schema strays_;
};

class BatchDecoder {
 public:
  BatchDecoder(const Layout& layout, const Decoding& decoding, Schema schema, Findings& findings)
      : layout_(layout), decoding_(decoding), findings_(findings), may_add_(decoding.admits_new_columns()) {
    // So that columns come in the header's order, and a column of text is not first taken for numbers.
    Schema sampled;
    for (const Column& column : layout.columns) {
      if (column.sampled) sampled.emplace_back(*column.sampled).name = column.name;
    }
    parser_ = std::make_unique<Parser>(layout, grown(std::move(schema), sampled), decoding, findings);
  }

  Decoded decode(std::span<const std::string_view> rows) {
    Decoded decoded;
    grew_ = false;
    for (std::int32_t index = 0; index < std::ssize(rows); ++index) {
      if (auto rejection = append(rows[index])) {
        rejection->record = index;
        decoded.rejections.push_back(*std::move(rejection));
      } else {
        decoded.accept(index, parser_->rescued());
      }
    }
    decoded.rows.batch = parser_->finish();
    return grew_ ? decode(rows) : decoded;
  }

  [[nodiscard]] const Schema& schema() const { return parser_->columns(); }

 private:
  [[nodiscard]] Schema grown(Schema schema, Schema seen) const {
    if (may_add_) grow(schema, starting_schema({.hints = decoding_.hints}, std::move(seen)));
    return schema;
  }

  std::optional<Rejection> append(std::string_view row) {
    const Result<void> appended = parser_->append(row);
    if (parser_->strays().empty() && appended) [[likely]]
      return std::nullopt;
    if (Schema wider = grown(schema(), parser_->strays()); wider != schema()) {
      // A rejected row leaves no trace in the schema. An accepted one drops the rows so far.
      auto parser = std::make_unique<Parser>(layout_, std::move(wider), decoding_, findings_);
      if (const Result<void> again = parser->append(row); !again)
        return Rejection{0, kSchemaRule, again.error().message};
      parser_ = std::move(parser);
      grew_ = true;
      return std::nullopt;
    }
    if (!appended)
      return Rejection{0, parser_->was_malformed() ? kMalformedRule : kSchemaRule, appended.error().message};
    for (const Field& stray : parser_->strays()) {
      if (find_field(schema(), stray.name) == nullptr) findings_.ignored.insert(stray.name);
    }
    return std::nullopt;
  }

  const Layout& layout_;
  const Decoding& decoding_;
  Findings& findings_;
  bool may_add_;
  std::unique_ptr<Parser> parser_;
  bool grew_ = false;
};

}  // namespace

Decoded decode(std::span<const std::string_view> rows, const Layout& layout, const Decoding& decoding, Schema& schema,
               Findings& findings) {
  BatchDecoder decoder(layout, decoding, schema, findings);
  Decoded decoded = decoder.decode(rows);
  schema = decoder.schema();
  return decoded;
}

std::string to_json(std::string_view row, const Layout& layout, const Schema& schema) {
  Splitter splitter(layout.dialect);
  if (!splitter.split(row) || !has_width(splitter.cells(), layout)) return std::string(row);
  std::vector<std::string> members;
  for (std::size_t index = 0; index < std::min(splitter.cells().size(), layout.columns.size()); ++index) {
    const std::string_view cell = splitter.cells()[index];
    const Column& column = layout.columns[index];
    if (is_null(cell, layout.options)) continue;
    members.push_back(json_string(column.name) + ":" +
                      cell_as_json(cell, column.style, find_field(schema, column.name)));
  }
  return "{" + join(members, ",") + "}";
}

}  // namespace freshet::codec::csv
