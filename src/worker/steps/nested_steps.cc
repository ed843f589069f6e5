// The transforms that open a value up: a list into rows, or text into fields.
#include <arrow/array.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/compute/api_vector.h>
#include <arrow/record_batch.h>

#include "base/arrow_result.h"
#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "codec/arrow/column_builder.h"
#include "codec/arrow/row_sizes.h"
#include "codec/json/text.h"
#include "worker/steps/edit.h"
#include "worker/steps/row_selection.h"
#include "worker/steps/transforms.h"

namespace freshet::worker {
namespace {

// The column at `path`, which must be of `kind`. Null if no record has had that column yet.
Result<codec::ArrayPtr> find_column(const Located& path, const codec::Rows& rows, Kind kind, Scope& scope) {
  TRY_ASSIGN(const Schema schema, codec::from_arrow(*rows.batch->schema()));
  const std::vector<int> indexes = find_path(schema, path.text);
  if (indexes.empty()) return scope.note_missing(path, *rows.batch).transform([] { return codec::ArrayPtr(); });
  if (const Field& field = field_at(schema, indexes); field.kind != kind) {
    return invalid_at(path.place, "'{}' is of type {}, but this step needs a {}", path.text, excerpt(type_name(field)),
                      kind == Kind::list ? "list" : "string");
  }
  return codec::column_at(*rows.batch, indexes);
}

// Null `values` remove the column.
Result<codec::BatchPtr> replace_column(const arrow::RecordBatch& batch, const std::string& target,
                                       const codec::ArrayPtr& values) {
  return edit_columns(
      batch, [&](const std::string& path, const Named<codec::ArrayPtr>& column) -> std::optional<NamedColumns> {
        if (!same_name(path, target)) return std::nullopt;
        return values ? NamedColumns{{column.name, values}} : NamedColumns{};
      });
}

Result<codec::BatchPtr> add_column(const arrow::RecordBatch& batch, const std::string& name,
                                   const codec::ArrayPtr& values) {
  TRY_ASSIGN(codec::BatchPtr added, set_column(batch, name, values));
  if (added->num_columns() == batch.num_columns())
    return invalid("there is already a column '{}'; choose another name with `as`", name);
  return added;
}

std::int32_t rows_made_of(const ExplodeStep& step, const arrow::ListArray& lists, std::int32_t row) {
  return std::max(lists.IsNull(row) ? 0 : lists.value_length(row), step.keep_empty ? 1 : 0);
}

// A struct of the groups' texts. It is null for a text that is null, and throws for one that does not match.
Located matching_sql(const ParseRegexStep& step) {
  std::vector<std::string> names;
  names.reserve(step.groups.size());
  for (const Field& group : step.groups) names.push_back(sql_string(group.name));
  return {text("CASE WHEN NOT regexp_matches(subject, {0}) THEN error('it does not match the pattern') "
               "ELSE regexp_extract(subject, {0}, [{1}]) END",
               sql_string(step.pattern), join(names, ", ")),
          step.column.place.whole_line()};
}

// Values that do not fit are null, and their records are rejected.
codec::ArrayPtr typed_group(const ParseRegexStep& step, const Field& group, const arrow::StringArray& texts,
                            const std::function<void(std::int64_t row, std::string error)>& reject) {
  codec::ColumnBuilder values(group, group.name);
  for (std::int64_t row = 0; row < texts.length(); ++row) {
    const std::string_view value = texts.IsNull(row) ? "" : texts.GetView(row);
    if (value.empty() || std::ranges::contains(step.nulls, value)) continue;
    values.pad(row);
    if (!values.add_parsed(value))
      reject(row, text("'{}' is of type {}, which cannot hold \"{}\"; see `types` and `nulls`", group.name,
                       type_name(group), excerpt(value)));
  }
  return arrow::MakeArray(values.finish(texts.length(), codec::to_arrow(group)->type()));
}

Result<codec::Rows> parse_column(const Targeted<std::optional<Field>>& target, const codec::Rows& rows, Scope& scope) {
  const std::string& name = target.path.text;
  const std::string rule = "parse_json " + name;
  TRY_ASSIGN(const codec::ArrayPtr column, find_column(target.path, rows, Kind::string, scope));
  // Each value becomes the one member of a record, so that it is typed and checked as any field is.
  std::vector<std::string> records;
  std::vector<std::int32_t> sources;
  for (std::int32_t row = 0; row < rows.batch->num_rows(); ++row) {
    const bool absent = !column || column->IsNull(row);
    const std::string_view value = absent ? "null" : dynamic_cast<const arrow::StringArray&>(*column).GetView(row);
    if (codec::is_json(value)) {
      records.push_back(text("{{{}:{}}}", codec::json_string(name), value));
      records.back().reserve(records.back().size() + codec::kRecordPadding);
      sources.push_back(row);
    } else {
      scope.reject({rows.records[row], rule, text("not valid JSON: {}", excerpt(value))});
    }
  }
  TRY_ASSIGN(codec::Decoded decoded,
             scope.parse(name, target.value, std::vector<std::string_view>(records.begin(), records.end())));
  for (const codec::Rejection& rejection : decoded.rejections)
    scope.reject({rows.records[sources[rejection.record]], rule, rejection.error});
  for (std::int32_t& record : decoded.rows.records) record = sources[record];

  TRY_ASSIGN(codec::Rows parsed, select_rows(rows, decoded.rows.records));
  const codec::BatchPtr& values = decoded.rows.batch;
  TRY_ASSIGN(parsed.batch,
             replace_column(*parsed.batch, name, values->num_columns() > 0 ? values->column(0) : nullptr));
  return parsed;
}

}  // namespace

Result<std::vector<Window>> windows_of(const ExplodeStep& step, const codec::Rows& rows, Scope& scope) {
  constexpr Bytes kLargestWindow = 32 * kMiB;
  std::vector<Window> windows(1);
  TRY_ASSIGN(const codec::ArrayPtr column, find_column(step.column, rows, Kind::list, scope));
  if (!column) return windows;
  TRY_ASSIGN(const codec::BatchPtr repeated, replace_column(*rows.batch, step.column.text, nullptr));
  const std::vector<Bytes> sizes = codec::row_sizes(*repeated);
  Bytes size = 0;
  for (std::int32_t row = 0; row < std::ssize(sizes); ++row) {
    for (std::int32_t left = rows_made_of(step, dynamic_cast<const arrow::ListArray&>(*column), row); left > 0;
         --left) {
      if (size >= kLargestWindow) windows.push_back({windows.back().end, windows.back().end});
      size = (size >= kLargestWindow ? 0 : size) + sizes[row];
      ++windows.back().end;
    }
  }
  return windows;
}

Result<codec::Rows> apply(const ExplodeStep& step, const codec::Rows& rows, Scope& scope, Window window) {
  TRY_ASSIGN(const codec::ArrayPtr column, find_column(step.column, rows, Kind::list, scope));
  if (!column) return step.keep_empty ? rows : select_rows(rows, {});
  const auto& lists = dynamic_cast<const arrow::ListArray&>(*column);
  std::vector<std::int32_t> parents;
  arrow::Int32Builder elements;
  arrow::Int32Builder positions;
  std::int64_t made = 0;
  for (std::int32_t row = 0; row < lists.length(); ++row) {
    const std::int64_t count = rows_made_of(step, lists, row);
    const bool is_empty = lists.IsNull(row) || lists.value_length(row) == 0;
    for (auto index = static_cast<std::int32_t>(std::clamp<std::int64_t>(window.begin - made, 0, count));
         index < std::min(count, window.end - made); ++index) {
      parents.push_back(row);
      TRY(checked(is_empty ? elements.AppendNull() & positions.AppendNull()
                           : elements.Append(lists.value_offset(row) + index) & positions.Append(index + 1)));
    }
    made += count;
  }

  codec::Rows exploded{.records = rows.records};
  TRY_ASSIGN(exploded.batch, replace_column(*rows.batch, step.column.text, nullptr));
  TRY_ASSIGN(exploded, select_rows(exploded, parents));
  TRY_ASSIGN(const codec::ArrayPtr indexes, checked(elements.Finish()));
  TRY_ASSIGN(const codec::ArrayPtr values, checked(arrow::compute::Take(*lists.values(), *indexes)));
  const std::string name = step.as.empty() ? split(step.column.text, '.').back() : step.as;
  TRY_ASSIGN(exploded.batch, at(step.column.place, add_column(*exploded.batch, name, values)));
  if (step.position.empty()) return exploded;
  TRY_ASSIGN(const codec::ArrayPtr places, checked(positions.Finish()));
  TRY_ASSIGN(exploded.batch, at(step.column.place, add_column(*exploded.batch, step.position, places)));
  return exploded;
}

Result<codec::Rows> apply(const ParseRegexStep& step, const codec::Rows& rows, Scope& scope) {
  const std::string rule = "parse_regex " + step.column.text;
  TRY_ASSIGN(codec::ArrayPtr column, find_column(step.column, rows, Kind::string, scope));
  if (!column) column = arrow::MakeArrayOfNull(arrow::utf8(), rows.batch->num_rows()).ValueOrDie();
  const auto subjects =
      arrow::RecordBatch::Make(arrow::schema({arrow::field("subject", arrow::utf8())}), column->length(), {column});
  TRY_ASSIGN(const auto output, scope.run(sql::Form::expression, matching_sql(step), {subjects, rows.records}, rule));
  TRY_ASSIGN(codec::Rows parsed, select_rows(rows, output.rows));
  TRY_ASSIGN(parsed.batch, replace_column(*parsed.batch, step.column.text, nullptr));
  std::vector<bool> is_rejected(parsed.records.size());
  const auto reject = [&](std::int64_t row, std::string error) {
    is_rejected[row] = true;
    scope.reject({parsed.records[row], rule, std::move(error)});
  };
  for (int index = 0; index < std::ssize(step.groups); ++index) {
    TRY_ASSIGN(const codec::ArrayPtr texts, codec::column_at(*output.batch, {0, index}));
    const Field& group = step.groups[index];
    TRY_ASSIGN(parsed.batch,
               set_column(*parsed.batch, group.name,
                          typed_group(step, group, dynamic_cast<const arrow::StringArray&>(*texts), reject)));
  }
  return rows_where(parsed, [&](std::int32_t row) { return !is_rejected[row]; });
}

Result<codec::Rows> apply(const ParseJsonStep& step, const codec::Rows& rows, Scope& scope) {
  codec::Rows parsed = rows;
  for (const auto& target : step.columns) {
    TRY_ASSIGN(parsed, parse_column(target, parsed, scope));
  }
  return parsed;
}

}  // namespace freshet::worker
