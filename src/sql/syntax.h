// SQL as the tree that DuckDB's own parser makes (json_serialize_sql). Heavy: for the files of sql/ only.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "model/definition/steps.h"
#include "sql/database.h"

namespace freshet::sql {

using Tree = nlohmann::json;

// A user's text, and the SELECT that holds it.
struct Wrapped {
  std::string before;
  Located text;
  std::string after;

  [[nodiscard]] Place place_of(std::size_t offset) const;
  [[nodiscard]] Place place_of(const Tree& node) const;
};

// The query node of the one SELECT.
Result<Tree> parse_select(Database& database, const Wrapped& sql);
// An expression, with `parts` in place of $1, $2 and so on.
Result<Tree> make_expression(Database& database, const std::string& pattern, const std::vector<Tree>& parts = {});
Result<std::string> to_sql(Database& database, const Tree& query);

// Visits every object in the tree, children first.
void walk(Tree& tree, const std::function<void(Tree&)>& visit);

// Whether the node has that member, and it is neither null nor an empty list or object.
bool is_set(const Tree& node, const char* key);
// Empty unless the node has such a string.
std::string text_of(const Tree& node, const char* key);
// The parts of a dotted name, such as `geo.country`. Empty if the node is not a column reference.
std::vector<std::string> names_of(const Tree& column_reference);
// The same, without a leading `input.`.
std::vector<std::string> unqualified_names_of(const Tree& column_reference);

}  // namespace freshet::sql
