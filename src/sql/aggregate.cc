#include "sql/aggregate.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "sql/binding.h"

namespace freshet::sql {
namespace {

constexpr std::int64_t kMicrosPerMinute = 60'000'000;
// A time further ahead of its own arrival is a mistake, and must not move the frontier past all true ones.
constexpr std::int64_t kMostAheadMicros = kMicrosPerMinute * 60 * 24;

// Fills in a recipe's SQL for one call, given the columns that there are.
class Filler {
 public:
  Filler(std::size_t call, const Schema& columns) : call_(call), columns_(columns) {}

  [[nodiscard]] std::string state(std::size_t index) const { return text("__s{}_{}", call_, index); }
  [[nodiscard]] std::string prepared() const { return text("__m{}", call_); }

  // Nothing if it names an input that is not there.
  [[nodiscard]] std::optional<std::string> fill(std::string_view sql) const {
    std::string filled;
    for (std::size_t at = 0; at < sql.size(); ++at) {
      if (sql.substr(at).starts_with("[[")) {
        const std::size_t end = sql.find("]]", at);
        filled += fill(sql.substr(at + 2, end - at - 2)).value_or("");
        at = end + 1;
      } else if (sql[at] == '@') {
        const bool is_filter = sql[++at] == 'f';
        const std::string name = is_filter ? text("__f{}", call_) : text("__a{}_{}", call_, sql[at]);
        if (!has(name) && !is_filter) return std::nullopt;
        filled += has(name) ? name : "true";
      } else if (sql[at] == '#') {
        const bool wants_value = sql.substr(++at + 1).starts_with(".x");
        filled += sql[at] == 'm' ? prepared() : read_state(sql[at] - '0', wants_value);
        if (wants_value) at += 2;
      } else {
        filled += sql[at];
      }
    }
    return filled;
  }

  [[nodiscard]] bool has(const std::string& name) const { return find_field(columns_, name) != nullptr; }

 private:
  // A sum of integers is stored as the decimal that holds it.
  [[nodiscard]] std::string read_state(std::size_t index, bool wants_value) const {
    const Field* field = find_field(columns_, state(index));
    if (field == nullptr || (wants_value && find_field(field->children, "x") == nullptr)) return "NULL";
    const bool is_huge = field->kind == Kind::decimal && field->precision == 38 && field->scale == 0;
    return field->name + (wants_value ? ".x" : is_huge ? "::HUGEINT" : "");
  }

  std::size_t call_;
  const Schema& columns_;
};

std::string minute_of(std::string_view micros) {
  return text("{0} - (({0} % {1}) + {1}) % {1}", micros, kMicrosPerMinute);
}

std::string identity_of(const Aggregation& aggregation) {
  return text("{:?} {} {} {:?} {:?} {} {} {:?} {}", aggregation.query.text,
              describe({.place = aggregation.query.place}), aggregation.window.has_value(),
              aggregation.time.value_or(Located{}).text, aggregation.finalize.value_or(Finalize{}).by,
              aggregation.appends, aggregation.is_lookup, join(aggregation.key, "\n"), aggregation.replaces_states);
}

}  // namespace

Result<std::shared_ptr<Aggregate>> Aggregate::open(const Aggregation& aggregation) {
  thread_local std::shared_ptr<Aggregate> last;
  if (last && identity_of(last->aggregation_) == identity_of(aggregation)) return last;
  last.reset();
  std::shared_ptr<Aggregate> opened(new Aggregate(aggregation));
  TRY_ASSIGN(opened->engine_, Engine::open(Database::Use::aggregate));
  TRY_ASSIGN(opened->split_, split_aggregate(opened->engine_->database(), aggregation));
  return last = opened;
}

std::vector<std::string> Aggregate::group_columns() const {
  std::vector<std::string> names(split_.key.size());
  for (std::size_t index = 0; index < names.size(); ++index) names[index] = text("__g{}", index);
  return names;
}

std::vector<Aggregate::DistinctColumns> Aggregate::distinct_columns() const {
  const Schema none;
  std::vector<DistinctColumns> columns;
  for (std::size_t call = 0; call < split_.recipes.size(); ++call) {
    if (split_.recipes[call].counts_values)
      columns.push_back({Filler(call, none).state(0), Filler(call, none).state(1)});
  }
  return columns;
}

std::string Aggregate::load_sql(const Schema& rows) const {
  const auto or_null = [&](const char* name) { return find_field(rows, name) != nullptr ? name : "NULL::BIGINT"; };
  const std::string time = or_null(aggregation_.time ? "__at" : aggregation_.finalize ? "__by" : "__slice");
  const std::string pane = aggregation_.window     ? minute_of(time)
                           : aggregation_.finalize ? text("coalesce({}, {})", or_null("__by"), INT64_MAX)
                                                   : "0::BIGINT";
  std::vector<std::string> items{"__slice", pane + " AS __pane",
                                 text("max({}) FILTER (WHERE {} <= __slice + {}) AS __newest",
                                      aggregation_.window ? pane : time, time, kMostAheadMicros),
                                 "count(*) AS __count"};
  std::vector<std::string> groups{"1", "2"};
  for (const std::string& name : group_columns()) {
    if (find_field(rows, name) != nullptr) groups.push_back(items.emplace_back(name));
  }
  for (std::size_t call = 0; call < split_.recipes.size(); ++call) {
    const Filler filler(call, rows);
    for (std::size_t index = 0; index < split_.recipes[call].states.size(); ++index) {
      if (const auto sql = filler.fill(split_.recipes[call].states[index].partial))
        items.push_back(text("{} AS {}", *sql, filler.state(index)));
    }
  }
  return text("SELECT {} FROM input GROUP BY {}{}", join(items, ", "), join(groups, ", "),
              aggregation_.replaces_states ? ", __place ORDER BY __place" : "");
}

std::string Aggregate::merge_sql(const Schema& states) const {
  std::vector<std::string> items{"__id"};
  std::vector<std::string> given{"*"};
  for (const std::string& name : group_columns()) {
    if (find_field(states, name) != nullptr) items.push_back(text("first({0}) AS {0}", name));
  }
  for (std::size_t call = 0; call < split_.recipes.size(); ++call) {
    const Filler filler(call, states);
    const Recipe& recipe = split_.recipes[call];
    if (!recipe.prepared.empty() && filler.has(filler.state(0)))
      given.push_back(text("{} AS {}", filler.fill(recipe.prepared).value_or(""), filler.prepared()));
    for (std::size_t index = 0; index < recipe.states.size(); ++index) {
      if (filler.has(filler.state(index)))
        items.push_back(text("{} AS {}", filler.fill(recipe.states[index].merge).value_or(""), filler.state(index)));
    }
  }
  return text("SELECT {} FROM (SELECT {} FROM input) GROUP BY 1 ORDER BY 1", join(items, ", "), join(given, ", "));
}

std::string Aggregate::finish_sql(const Schema& states) const {
  std::vector<std::string> items{"__id"};
  for (const std::string& name : group_columns())
    items.push_back(find_field(states, name) != nullptr ? name : "NULL AS " + name);
  for (std::size_t call = 0; call < split_.recipes.size(); ++call)
    items.push_back(text("{} AS __v{}", Filler(call, states).fill(split_.recipes[call].value).value_or(""), call));
  // Not by WITH, which would make a bare NULL an INTEGER.
  return text("{} FROM (SELECT {} FROM input){}", split_.select, join(items, ", "), split_.having);
}

bool Aggregate::has_all_states(const Schema& states) const {
  for (std::size_t call = 0; call < split_.recipes.size(); ++call) {
    if (find_field(states, Filler(call, states).state(0)) == nullptr) return false;
  }
  return true;
}

Result<codec::BatchPtr> Aggregate::run(MakeSql make_sql, const arrow::RecordBatch& input) {
  TRY_ASSIGN(const Schema columns, codec::from_arrow(*input.schema()));
  const std::string sql = (this->*make_sql)(columns);
  Prepared& prepared = prepared_[sql + input.schema()->ToString()];
  if (prepared.statement.get() == nullptr) {
    prepared.input = columns;
    auto statement = engine_->prepare(over_batch(sql), prepared.input);
    if (!statement) return explain(statement.error());
    if (make_sql == &Aggregate::finish_sql) {
      TRY_ASSIGN(prepared.untyped, untyped_columns(*engine_, sql, prepared.input));
    }
    prepared.statement = *std::move(statement);
  }
  const auto result = engine_->run(prepared.statement, prepared.input, input);
  if (!result) return explain(result.error());
  TRY_ASSIGN(Schema output, at(aggregation_.query.place, codec::from_arrow(*(*result)->schema())));
  // A sum of integers is a long for as long as it fits in one.
  for (idx_t index = 0; make_sql == &Aggregate::finish_sql && index < output.size(); ++index) {
    const bool is_huge = duckdb_prepared_statement_column_type(prepared.statement.get(), index) == DUCKDB_TYPE_HUGEINT;
    if (is_huge && codec::conform((*result)->column(static_cast<int>(index)), arrow::int64()))
      output[index] = {output[index].name, Kind::int64};
  }
  // What is computed from a bare NULL has a type that is only DuckDB's guess.
  const bool guesses = make_sql == &Aggregate::finish_sql && (sql.contains("NULL AS __") || !has_all_states(columns));
  std::erase_if(output, [&](const Field& field) {
    const codec::ArrayPtr values = (*result)->GetColumnByName(field.name);
    return std::ranges::contains(prepared.untyped, field.name) ||
           (guesses && field.name != "__id" && values->null_count() == values->length());
  });
  return codec::conform(**result, codec::to_arrow(output));
}

std::unexpected<Error> Aggregate::explain(Error error) const {
  error.message = short_message(error.message);
  if (error.message.starts_with("Referenced column \"") || error.message.contains("exists in the SELECT clause")) {
    error.code = kUngroupedCode;
    error.message =
        text("'{}' must be in GROUP BY, or inside an aggregate function", freshet::split(error.message, '"').at(1));
  }
  error.place = aggregation_.query.place.whole_line();
  return std::unexpected(std::move(error));
}

Result<codec::BatchPtr> Aggregate::load(const arrow::RecordBatch& rows) { return run(&Aggregate::load_sql, rows); }

Result<codec::BatchPtr> Aggregate::merge(const arrow::RecordBatch& states) {
  return run(&Aggregate::merge_sql, states);
}

Result<Aggregate::Finished> Aggregate::finish(const arrow::RecordBatch& states) {
  TRY_ASSIGN(const codec::BatchPtr rows, run(&Aggregate::finish_sql, states));
  const auto* ids = rows->column_data(0)->GetValues<std::int64_t>(1);
  return Finished{rows->RemoveColumn(0).ValueOrDie(), {ids, ids + rows->num_rows()}};
}

}  // namespace freshet::sql
