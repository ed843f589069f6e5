#include "sql/lineage.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/text.h"

namespace freshet::sql {
namespace {

constexpr std::array kPureTableFunctions{"unnest", "range", "generate_series", "json_each", "json_tree"};

// Each relation in scope, by lower-case name, and its hidden columns. One that has none holds no input rows.
using Relations = std::map<std::string, std::vector<std::string>>;

class Threader {
 public:
  Threader(Database& database, const Wrapped& sql, Tree ordinal)
      : database_(database), sql_(sql), ordinal_(std::move(ordinal)) {}

  // Returns whether the query yields input rows.
  Result<bool> query(Tree& node, Relations tables) {
    for (Tree& entry : node.at("cte_map").at("map")) {
      const std::string name = fold_case(text_of(entry, "key"));
      Tree& body = entry.at("value").at("query").at("node");
      if (text_of(body, "type") == "RECURSIVE_CTE_NODE")
        return invalid_at(sql_.text.place, "a recursive query is not supported");
      TRY_ASSIGN(const bool from_input, query(body, tables));
      tables[name] = hidden_of(from_input);
    }
    TRY_ASSIGN(const bool from_input,
               text_of(node, "type") == "SELECT_NODE" ? select(node, tables) : combine(node, tables));
    for (const Tree& modifier : from_input ? node.at("modifiers") : Tree::array()) {
      const std::string type = text_of(modifier, "type");
      if (type != "ORDER_MODIFIER") return depends_on_batch(node, type.starts_with("DISTINCT") ? "DISTINCT" : "LIMIT");
    }
    return from_input;
  }

 private:
  static std::vector<std::string> hidden_of(bool from_input) {
    return from_input ? std::vector<std::string>{kOrdinal} : std::vector<std::string>{};
  }

  [[nodiscard]] std::unexpected<Error> depends_on_batch(const Tree& node, std::string_view what) const {
    return invalid_at(sql_.place_of(node),
                      "{} cannot be used here: a step sees one batch of rows at a time, so its result would depend on "
                      "the batch; work across rows belongs in `aggregate:`, or in a query over the table",
                      what);
  }

  Result<bool> combine(Tree& node, const Relations& tables) {
    std::vector<Tree*> sides;
    if (is_set(node, "children")) {
      for (Tree& child : node.at("children")) sides.push_back(&child);
    } else {
      sides = {&node.at("left"), &node.at("right")};
    }
    std::size_t from_input = 0;
    for (Tree* side : sides) {
      TRY_ASSIGN(const bool yields, query(*side, tables));
      from_input += yields ? 1 : 0;
    }
    if (from_input == 0) return false;
    if (!text_of(node, "setop_type").starts_with("UNION") || !node.value("setop_all", false) ||
        from_input < sides.size()) {
      return depends_on_batch(node, "any set operation but UNION ALL over `input`");
    }
    return true;
  }

  Result<bool> select(Tree& node, const Relations& tables) {
    Relations aliases;
    TRY_ASSIGN(const bool from_input, table(node.at("from_table"), tables, aliases));
    if (from_input &&
        (is_set(node, "group_expressions") || text_of(node, "aggregate_handling") != "STANDARD_HANDLING")) {
      return depends_on_batch(node, "GROUP BY");
    }
    if (from_input && (is_set(node, "sample") || is_set(node, "having")))
      return depends_on_batch(node, "a sample, or HAVING,");
    for (const char* part : {"select_list", "where_clause", "qualify", "modifiers", "having", "group_expressions"}) {
      TRY(expressions(node.at(part), tables, aliases));
    }
    if (from_input) node.at("select_list").push_back(ordinal_);
    return from_input;
  }

  // Adds to `aliases` the relation that holds input rows, if there is one.
  Result<bool> table(Tree& node, const Relations& tables, Relations& aliases) {
    const std::string type = text_of(node, "type");
    std::string name = text_of(node, "alias");
    std::vector<std::string> hidden;
    if (type == "JOIN") return join(node, tables, aliases);
    if (type == "BASE_TABLE") {
      const auto known = tables.find(fold_case(text_of(node, "table_name")));
      if (known == tables.end() || !text_of(node, "schema_name").empty())
        return reads_elsewhere(node, text_of(node, "table_name"));
      hidden = known->second;
      if (name.empty()) name = known->first;
    } else if (type == "SUBQUERY") {
      TRY_ASSIGN(const bool from_input, query(node.at("subquery").at("node"), tables));
      hidden = hidden_of(from_input);
    } else if (type == "TABLE_FUNCTION") {
      const std::string function = fold_case(text_of(node.at("function"), "function_name"));
      if (!std::ranges::contains(kPureTableFunctions, function)) return reads_elsewhere(node, function);
      TRY(expressions(node.at("function"), tables, {}));
    } else if (type == "EXPRESSION_LIST") {
      TRY(expressions(node.at("values"), tables, {}));
    } else if (type != "EMPTY") {
      return depends_on_batch(node, type);
    }
    if (hidden.empty()) return false;
    if (is_set(node, "sample")) return depends_on_batch(node, "a sample");
    aliases[fold_case(name)] = hidden;
    return true;
  }

  [[nodiscard]] std::unexpected<Error> reads_elsewhere(const Tree& node, std::string_view name) const {
    return invalid_at(sql_.place_of(node),
                      "SQL in a flow can read only `input`, not '{}': files, the network and other "
                      "tables are out of its reach",
                      name);
  }

  Result<bool> join(Tree& node, const Relations& tables, Relations& aliases) {
    TRY_ASSIGN(const bool left, table(node.at("left"), tables, aliases));
    TRY_ASSIGN(const bool right, table(node.at("right"), tables, aliases));
    const std::string kind = text_of(node, "join_type");
    const std::string pairing = text_of(node, "ref_type");
    const bool keeps_left = kind == "LEFT" || kind == "SEMI" || kind == "ANTI";
    const bool row_by_row = kind == "INNER" || (left ? keeps_left : kind == "RIGHT");
    if ((left && right) || ((left || right) && (!row_by_row || pairing == "POSITIONAL")) ||
        (right && pairing == "ASOF")) {
      return depends_on_batch(node, "this join");
    }
    TRY(expressions(node.at("condition"), tables, aliases));
    return left || right;
  }

  Result<void> expressions(Tree& node, const Relations& tables, const Relations& aliases) {
    if (!node.is_structured()) return {};
    const std::string kind = text_of(node, "class");
    if (kind == "SUBQUERY") {
      TRY_ASSIGN(const bool from_input, query(node.at("subquery").at("node"), tables));
      if (from_input) return depends_on_batch(node, "a subquery over `input`");
      return expressions(node.at("child"), tables, aliases);
    }
    if (kind == "PARAMETER") return invalid_at(sql_.place_of(node), "SQL in a flow takes no parameters");
    if (!aliases.empty()) TRY(check_over_input(node, aliases));
    for (Tree& child : node) TRY(expressions(child, tables, aliases));
    return {};
  }

  Result<void> check_over_input(Tree& node, const Relations& aliases) {
    const std::string kind = text_of(node, "class");
    if (kind == "WINDOW") return depends_on_batch(node, "a window function");
    if (kind == "FUNCTION") {
      const std::string function = fold_case(text_of(node, "function_name"));
      TRY_ASSIGN(const auto* aggregates, aggregate_names(database_));
      if (aggregates->contains(function))
        return depends_on_batch(node, text("the aggregate {}()", function == "count_star" ? "count" : function));
    }
    const auto& [alias, hidden] = *aliases.begin();
    const std::string relation = text_of(node, "relation_name");
    if (kind == "STAR" && !is_set(node, "expr") && (relation.empty() || same_name(relation, alias))) {
      for (const std::string& name : hidden) node.at("exclude_list").push_back(name);
    }
    return {};
  }

  Database& database_;
  const Wrapped& sql_;
  Tree ordinal_;
};

}  // namespace

Result<void> thread_ordinal(Database& database, const Wrapped& sql, const std::vector<std::string>& hidden,
                            Tree& query) {
  TRY_ASSIGN(Tree ordinal, make_expression(database, kOrdinal));
  Relations tables{{"input", hidden}};
  tables["input"].emplace_back(kOrdinal);
  TRY_ASSIGN(const bool from_input, Threader(database, sql, std::move(ordinal)).query(query, tables));
  if (!from_input) return invalid_at(sql.text.place, "the query must read `input`, as in: select * from input");
  return {};
}

}  // namespace freshet::sql
