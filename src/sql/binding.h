#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/definition/steps.h"
#include "sql/engine.h"

namespace freshet::sql {

enum class Form : std::uint8_t {
  predicate,   // Gives one boolean column that is never null.
  expression,  // Gives one column.
  query,
};

// A user's SQL, checked and made ready for batches of one schema.
struct Binding {
  Schema input;                      // Only the columns that it names, then the hidden ones, then the ordinal.
  Statement statement;               // Returns the ordinal last.
  std::vector<std::string> untyped;  // Output columns that are NULL and nothing more.
  std::vector<Located> missing;      // Names that the schema lacks, which stand for NULL.
  std::vector<std::string> suspect_queries;
};

// `hidden` columns can be named, but are not part of `*`; a column of `schema` shadows one.
// A transient fault means that the SQL may bind once its missing names have types.
Result<Binding> bind(Engine& engine, Form form, const Located& sql, const Schema& schema, const Schema& hidden);

// The columns that an expression names, each after the structs that hold it. Nothing if it may mean any column.
Result<std::optional<std::vector<std::vector<std::string>>>> named_paths(const Located& expression);

// The query, with the batch as `input`.
std::string over_batch(std::string_view query);
// The query's columns that are a bare NULL. A result shows those as INTEGER, which must not become a table's type.
Result<std::vector<std::string>> untyped_columns(Engine& engine, const std::string& query, const Schema& input);

}  // namespace freshet::sql
