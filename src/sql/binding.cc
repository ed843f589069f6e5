#include "sql/binding.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <set>

#include "base/arrow_result.h"
#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "sql/lineage.h"
#include "sql/missing_names.h"
#include "sql/suspects.h"

namespace freshet::sql {
namespace {

// In a CASE, AND and OR stop at the first term that decides, as they do in WHERE, so one term can guard another.
Wrapped wrap(Form form, const Located& sql) {
  if (form == Form::predicate) return {"SELECT CASE WHEN (", sql, "\n) THEN true ELSE false END AS __value FROM input"};
  if (form == Form::expression) return {"SELECT (", sql, "\n) AS __value FROM input"};
  return {"", sql, ""};
}

// `input` as a value would show the hidden columns, and only those others that were sent.
Result<void> expand_whole_row(Database& database, const Schema& schema, Tree& query) {
  if (find_field(schema, "input") != nullptr) return {};
  TRY_ASSIGN(const Tree row, make_expression(database, "struct_pack(*COLUMNS(*))"));
  walk(query, [&](Tree& node) {
    if (const auto names = names_of(node); names.size() == 1 && same_name(names[0], "input")) {
      const std::string alias = text_of(node, "alias");
      node = row;
      node["alias"] = alias;
    }
  });
  return {};
}

// The names in a query's column references: those that end one, and those that a field's name follows.
struct Names {
  std::set<std::string> whole;
  std::set<std::string> entered;
  bool has_star = false;

  explicit Names(Tree& query) {
    walk(query, [&](Tree& node) {
      const std::vector<std::string> parts = names_of(node);
      for (const std::string& part : parts) (&part == &parts.back() ? whole : entered).insert(fold_case(part));
      has_star |= text_of(node, "class") == "STAR" || text_of(node, "type") == "JOIN";
      // DuckDB reads geo.upper() as upper(geo).
      for (const char* key : {"schema", "catalog"}) whole.insert(fold_case(text_of(node, key)));
    });
  }

  // Copying a field to DuckDB takes time, so it is sent only if the query could mean it.
  [[nodiscard]] Schema pick(const Schema& fields) const {
    Schema picked;
    for (const Field& field : fields) {
      const std::string name = fold_case(field.name);
      if (!whole.contains(name) && !entered.contains(name)) continue;
      picked.push_back(field);
      if (whole.contains(name) || field.kind != Kind::structure) continue;
      if (Schema children = pick(field.children); !children.empty()) picked.back().children = std::move(children);
    }
    return picked;
  }
};

// Where the function that the message complains of is called, or else where the SQL starts.
Place place_of_complaint(const Wrapped& sql, Tree& query, std::string_view message) {
  Place place = sql.text.place;
  walk(query, [&](Tree& node) {
    const std::string name = text_of(node, "function_name");
    if (name.empty()) return;
    if (message.contains(text("name {} does", name)) || message.contains(text("types '{}(", name)))
      place = sql.place_of(node);
  });
  return place;
}

// Returns the SQL that bound.
Result<std::string> prepare(Engine& engine, const Wrapped& sql, Tree& query, Binding& binding) {
  for (;;) {
    TRY_ASSIGN(std::string printed, to_sql(engine.database(), query));
    auto statement = engine.prepare(over_batch(printed), binding.input);
    if (statement) {
      binding.statement = *std::move(statement);
      return printed;
    }
    const std::string& message = statement.error().message;
    TRY_ASSIGN(const auto missing, replace_missing_name(engine.database(), sql, binding.input, message, query));
    if (!missing) {
      Error error{Fault::invalid, short_message(message), place_of_complaint(sql, query, message)};
      if (!binding.missing.empty() && message.starts_with("Binder")) {
        error.fault = Fault::transient;
        error.message += text(" (no record has had '{}' yet; give its type under `columns:`)", binding.missing[0].text);
      }
      return std::unexpected(error);
    }
    binding.missing.push_back(*missing);
  }
}

}  // namespace

Result<Binding> bind(Engine& engine, Form form, const Located& sql, const Schema& schema, const Schema& hidden) {
  Database& database = engine.database();
  const Wrapped wrapped = wrap(form, sql);
  TRY_ASSIGN(Tree query, parse_select(database, wrapped));
  TRY(expand_whole_row(database, schema, query));

  const Names names(query);
  Binding binding{.input = names.has_star ? schema : names.pick(schema)};
  // DuckDB refuses a `*` that stands for nothing.
  if (schema.empty()) binding.input.push_back({.name = text("{}_none", kOrdinal)});
  std::vector<std::string> hidden_names;
  for (const Field& field : names.pick(hidden)) {
    if (find_field(schema, field.name) != nullptr) continue;
    binding.input.push_back(field);
    hidden_names.push_back(field.name);
  }
  binding.input.push_back({.name = kOrdinal, .kind = Kind::int32});

  TRY(thread_ordinal(database, wrapped, hidden_names, query));
  TRY_ASSIGN(const std::string printed, prepare(engine, wrapped, query, binding));
  if (form != Form::predicate) {
    TRY_ASSIGN(binding.untyped, at(sql.place, untyped_columns(engine, printed, binding.input)));
  }
  TRY_ASSIGN(const auto suspect_queries, suspect_queries_for(database, query));
  for (const Tree& search : suspect_queries) {
    if (const auto search_sql = to_sql(database, search)) binding.suspect_queries.push_back(over_batch(*search_sql));
  }
  return binding;
}

Result<std::optional<std::vector<std::vector<std::string>>>> named_paths(const Located& expression) {
  TRY_ASSIGN(const auto engine, Engine::open());
  TRY_ASSIGN(Tree query, parse_select(engine->database(), wrap(Form::expression, expression)));
  const Names names(query);
  if (names.has_star || names.whole.contains("input")) return std::nullopt;
  std::vector<std::vector<std::string>> paths;
  walk(query, [&](Tree& node) {
    // DuckDB reads geo.upper() as upper(geo).
    for (const char* key : {"schema", "catalog"}) {
      const std::string name = text_of(node, key);
      if (!name.empty() && name != "main") paths.push_back({name});
    }
    const std::vector<std::string> parts = names_of(node);
    if (!parts.empty()) paths.push_back(parts);
    if (parts.size() > 1 && same_name(parts.front(), "input")) paths.emplace_back(parts.begin() + 1, parts.end());
  });
  return paths;
}

std::string over_batch(std::string_view query) {
  return text("WITH input AS NOT MATERIALIZED (FROM {}()) FROM ({})", kBatchFunction, query);
}

Result<std::vector<std::string>> untyped_columns(Engine& engine, const std::string& query, const Schema& input) {
  const std::string sql =
      over_batch(text("SELECT typeof(COLUMNS(*)) FROM (SELECT 1 AS __one) LEFT JOIN ({}) ON false", query));
  TRY_ASSIGN(const Statement statement, engine.prepare(sql, input));
  TRY_ASSIGN(const codec::BatchPtr empty, checked(arrow::RecordBatch::MakeEmpty(codec::to_arrow(input))));
  TRY_ASSIGN(const codec::BatchPtr types, engine.run(statement, input, *empty));
  std::vector<std::string> untyped;
  for (int column = 0; column < types->num_columns(); ++column) {
    const auto type = dynamic_cast<const arrow::StringArray&>(*types->column(column)).GetView(0);
    if (type.starts_with("\"NULL\"")) untyped.push_back(types->column_name(column));
  }
  return untyped;
}

}  // namespace freshet::sql
