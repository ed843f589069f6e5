#include "codec/records/typed_rows.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "base/arrow_result.h"
#include "codec/arrow/arrow_schema.h"
#include "codec/arrow/columns.h"
#include "codec/arrow/validity.h"
#include "codec/json/text.h"
#include "model/schema/schema_growth.h"

namespace freshet::codec {
namespace {

void mark_promotable(Field& field) {
  const bool may_widen = field.kind == Kind::int32 || field.kind == Kind::float32 || field.kind == Kind::decimal;
  field.typing = may_widen ? Typing::promotable : Typing::inferred;
  field.id = 0;
  for (Field& child : field.children) mark_promotable(child);
}

bool always_fits(const Field& have, const Field& want) {
  if (want.kind == Kind::json) return have.kind == Kind::json || have.kind == Kind::string || is_nested(have.kind);
  if (have.kind == Kind::json) return want.kind == Kind::string;
  if (!is_nested(have.kind)) return is_promotion(have, want) || (have.kind == want.kind && have.kind != Kind::decimal);
  const auto has_place = [&](const Field& child) {
    const Field* place = find_field(want.children, child.name);
    return place != nullptr && always_fits(child, *place);
  };
  const auto is_given = [&](const Field& place) {
    const Field* child = find_field(have.children, place.name);
    return !place.required || (child != nullptr && (child->required || place.name == "key"));
  };
  return have.kind == want.kind && std::ranges::all_of(have.children, has_place) &&
         std::ranges::all_of(want.children, is_given);
}

bool forbids_extra_fields(const Decoding& decoding) {
  return decoding.declared && decoding.extra_fields == ExtraFields::invalid;
}

// The columns that must be judged row by row, as they are and as they should be.
struct Doubtful {
  arrow::FieldVector fields;
  arrow::ArrayVector values;
  Schema wanted;
};

Result<Decoded> decode_row_by_row(const Doubtful& doubtful, std::int64_t count, const Decoding& decoding,
                                  std::set<std::string>& ignored) {
  TRY_ASSIGN(const ArrayPtr objects,
             rows_as_json(*arrow::RecordBatch::Make(arrow::schema(doubtful.fields), count, doubtful.values)));
  const auto& texts = dynamic_cast<const arrow::StringArray&>(*objects);
  const std::string padded = texts.value_data()->ToString() + std::string(kRecordPadding, '\0');
  std::vector<std::string_view> records;
  records.reserve(count);
  for (std::int64_t row = 0; row < count; ++row)
    records.emplace_back(&padded[texts.value_offset(row)], texts.value_length(row));

  Schema wanted = doubtful.wanted;
  for (Field& field : wanted) forbid_widening(field);
  const ExtraFields extra_fields = forbids_extra_fields(decoding) ? ExtraFields::invalid : ExtraFields::ignore;
  const auto decoder =
      make_json_decoder({.declared = wanted, .extra_fields = extra_fields, .rescues = decoding.rescues}, {});
  TRY_ASSIGN(Decoded decoded, decoder->decode(records));
  ignored.insert_range(decoder->findings().ignored);
  return decoded;
}

}  // namespace

Schema learned_from(const Schema& stated, const Decoding& decoding) {
  Field row{.kind = Kind::structure, .children = stated};
  mark_promotable(row);
  return starting_schema({.hints = decoding.hints}, std::move(row.children));
}

Result<void> check_stated(const Schema& stated, const Decoding& decoding) {
  const Schema learned = learned_from(stated, decoding);
  if (const auto flaw = find_flaw(learned)) return invalid("{}", *flaw);
  const bool too_wide = !decoding.declared && count_columns(learned) > decoding.max_columns;
  return too_wide ? invalid("{}", describe_too_many_columns(learned, decoding.max_columns)) : Result<void>();
}

Result<Decoded> fit_rows(const Rows& rows, const Schema& stated, const Schema& schema, const Decoding& decoding,
                         std::set<std::string>& ignored) {
  arrow::FieldVector fields;
  arrow::ArrayVector columns;
  Doubtful doubtful;
  for (int index = 0; index < std::ssize(stated); ++index) {
    Field have = stated[index];
    ArrayPtr values = rows.batch->column(index);
    const Field* want = find_field(schema, have.name);
    if (want == nullptr && !forbids_extra_fields(decoding)) {
      ignored.insert(have.name);
      continue;
    }
    // Older writers do not mark their text as such.
    if (want != nullptr && have.kind == Kind::binary && want->kind == Kind::string) {
      have.kind = Kind::string;
      values = values->View(arrow::utf8()).ValueOrDie();
    }
    const bool is_sure = want != nullptr && always_fits(have, *want) &&
                         (!want->required || values->null_count() == 0) && has_valid_values(*values);
    (is_sure ? fields : doubtful.fields).push_back(arrow::field(have.name, values->type()));
    (is_sure ? columns : doubtful.values).push_back(values);
    if (!is_sure && want != nullptr) doubtful.wanted.push_back(*want);
  }
  for (const Field& want : schema) {
    if (want.required && find_field(stated, want.name) == nullptr) doubtful.wanted.push_back(want);
  }

  Decoded decoded{{arrow::RecordBatch::Make(arrow::schema(fields), rows.batch->num_rows(), columns), rows.records}};
  if (!doubtful.fields.empty() || !doubtful.wanted.empty()) {
    TRY_ASSIGN(Decoded judged, decode_row_by_row(doubtful, rows.batch->num_rows(), decoding, ignored));
    TRY_ASSIGN(const BatchPtr sure, take_rows(decoded.rows.batch, judged.rows.records));
    columns = sure->columns();
    columns.append_range(judged.rows.batch->columns());
    fields.append_range(judged.rows.batch->schema()->fields());
    judged.renumber(rows.records);
    judged.rows.batch = arrow::RecordBatch::Make(arrow::schema(fields), sure->num_rows(), columns);
    decoded = std::move(judged);
  }
  TRY_ASSIGN(decoded.rows.batch, conform(*decoded.rows.batch, to_arrow(schema)));
  return decoded;
}

Result<ArrayPtr> rows_as_json(const arrow::RecordBatch& rows) {
  return to_json_text(arrow::StructArray(arrow::struct_(rows.schema()->fields()), rows.num_rows(), rows.columns()));
}

}  // namespace freshet::codec
