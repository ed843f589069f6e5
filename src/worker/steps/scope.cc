#include "worker/steps/scope.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "base/arrow_result.h"
#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "worker/steps/origin_columns.h"

namespace freshet::worker {

Scope::Scope(const IngestJob& job, const InputSchemas& known, Provenance provenance)
    : job_(job),
      known_parsed_(known.parsed),
      provenance_(std::move(provenance)),
      names_are_final_(!job.decoding.admits_new_columns() && job.joins.empty()) {}

Result<sql::RowQuery*> Scope::prepared(sql::Form form, const Located& sql, const arrow::RecordBatch& rows,
                                       const std::string& rule) {
  std::vector<Prepared>& versions = queries_[text("{} {} {}", std::to_underlying(form), rule, sql.text)];
  for (const Prepared& version : versions) {
    if (version.schema->Equals(*rows.schema())) return version.query.get();
  }
  if (!engine_) {
    TRY_ASSIGN(engine_, sql::Engine::open());
  }
  TRY_ASSIGN(const Schema schema, codec::from_arrow(*rows.schema()));
  TRY_ASSIGN(sql::Binding binding, sql::bind(*engine_, form, sql, schema, origin_columns()));
  for (const Located& name : binding.missing) TRY(note_missing(name, rows));
  names_are_final_ &= binding.untyped.empty();
  return versions.emplace_back(rows.schema(), std::make_unique<sql::RowQuery>(*engine_, std::move(binding)))
      .query.get();
}

Result<sql::RowQuery::Output> Scope::run(sql::Form form, const Located& sql, const codec::Rows& rows,
                                         const std::string& rule) {
  const auto bound = prepared(form, sql, *rows.batch, rule);
  if (!bound && bound.error().fault == Fault::transient && rows.records.empty() && !names_are_final_) {
    return sql::RowQuery::Output{form == sql::Form::query ? rows.batch : rows.batch->SelectColumns({}).ValueOrDie()};
  }
  TRY(bound);
  sql::RowQuery* query = *bound;
  codec::BatchPtr input = rows.batch;
  for (const Field& field : query->binding().input) {
    if (find_field(origin_columns(), field.name) == nullptr || input->schema()->GetFieldIndex(field.name) >= 0)
      continue;
    TRY_ASSIGN(const codec::ArrayPtr column, origin_column(field, rows.records, provenance_));
    TRY_ASSIGN(input, checked(input->AddColumn(input->num_columns(), field.name, column)));
  }
  TRY_ASSIGN(auto output, at(sql.place, query->run(*input)));
  for (auto& [row, reason] : output.failures) reject({rows.records[row], rule, std::move(reason)});
  return output;
}

Result<std::vector<std::optional<bool>>> Scope::test(const Located& predicate, const codec::Rows& rows,
                                                     const std::string& rule) {
  TRY_ASSIGN(const auto output, run(sql::Form::predicate, predicate, rows, rule));
  if (rows.records.empty()) return {};
  const auto values = output.batch->num_columns() == 1
                          ? std::dynamic_pointer_cast<arrow::BooleanArray>(output.batch->column(0))
                          : nullptr;
  if (!values || output.rows.size() + output.failures.size() != rows.records.size()) {
    return invalid_at(predicate.place, "a condition must give one value for each row");
  }
  std::vector<std::optional<bool>> verdicts(rows.records.size());
  for (std::int64_t index = 0; index < values->length(); ++index) verdicts[output.rows[index]] = values->Value(index);
  return verdicts;
}

Result<codec::Decoded> Scope::parse(const std::string& column, const std::optional<Field>& type,
                                    std::span<const std::string_view> records) {
  std::unique_ptr<codec::Decoder>& parser = parsers_[column];
  if (!parser) {
    Decoding decoding{.max_columns = job_.decoding.max_columns};
    for (const auto& [path, hint] : job_.decoding.hints) {
      if (fold_case(path).starts_with(fold_case(column) + ".")) decoding.hints[path] = hint;
    }
    if (type) decoding.hints[column] = *type;
    parser = codec::make_json_decoder(decoding, known_parsed_.contains(column) ? known_parsed_.at(column) : Schema{});
    names_are_final_ &= type.has_value();
  }
  TRY_ASSIGN(codec::Decoded decoded, parser->decode(records));
  if (tallies_.contains(column)) has_mixed_kinds_ |= parser->count_kinds(tallies_.at(column));
  return decoded;
}

std::map<std::string, std::string> Scope::changed_columns() const {
  std::map<std::string, std::string> changed;
  for (const auto& [column, parser] : parsers_) changed.insert_range(parser->findings().changed);
  return changed;
}

std::map<std::string, Schema> Scope::parsed_schemas() const {
  std::map<std::string, Schema> schemas = known_parsed_;
  for (const auto& [column, parser] : parsers_) schemas[column] = parser->schema();
  return schemas;
}

Result<void> Scope::note_missing(const Located& name, const arrow::RecordBatch& rows) {
  const auto noted = [&](const Error& error) {
    return error.place.line == name.place.line && error.message.contains(text("'{}'", name.text));
  };
  if (std::ranges::any_of(missing_, noted)) return {};
  TRY_ASSIGN(const Schema schema, codec::from_arrow(*rows.schema()));
  std::string hint = suggestion(name.text, field_paths(schema));
  if (!hint.empty()) hint = "; " + hint;
  if (names_are_final_) return invalid_at(name.place, "no column '{}'{}", name.text, hint);
  missing_.push_back(
      {Fault::invalid, text("no record has had '{}' yet, so it is NULL{}", name.text, hint), name.place});
  return {};
}

}  // namespace freshet::worker
