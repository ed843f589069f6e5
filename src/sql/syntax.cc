#include "sql/syntax.h"

#include "base/text.h"

namespace freshet::sql {
namespace {

Result<std::string> call(Database& database, std::string_view function, std::string_view argument) {
  TRY_ASSIGN(const auto rows, database.rows(text("SELECT {}({})::VARCHAR", function, sql_string(argument))));
  return rows.at(0).at(0).value_or("");
}

}  // namespace

Place Wrapped::place_of(std::size_t offset) const {
  return text.place_of(std::min(offset - std::min(offset, before.size()), text.text.find_last_not_of(" \n")));
}

Place Wrapped::place_of(const Tree& node) const {
  const std::size_t offset = node.value("query_location", std::string::npos);
  return place_of(offset == std::string::npos ? 0 : offset);
}

Result<Tree> parse_select(Database& database, const Wrapped& sql) {
  TRY_ASSIGN(const std::string serialized,
             call(database, "json_serialize_sql", sql.before + sql.text.text + sql.after));
  Tree parsed = Tree::parse(serialized, nullptr, /*allow_exceptions=*/false);
  if (parsed.is_discarded()) return invalid_at(sql.text.place, "the SQL holds a number that is out of range");
  if (parsed.value("error", false) && text_of(parsed, "error_type") == "parser") {
    const std::size_t offset = parse_number<std::size_t>(text_of(parsed, "position")).value_or(0);
    const bool past_end = offset >= sql.before.size() + sql.text.text.size();
    return invalid_at(sql.place_of(offset), "{}",
                      past_end ? "the SQL ends too early" : text_of(parsed, "error_message"));
  }
  if (parsed.value("error", false) || parsed.at("statements").size() != 1) {
    return invalid_at(sql.text.place, "SQL in a flow must be one SELECT");
  }
  return std::move(parsed.at("statements").at(0).at("node"));
}

Result<Tree> make_expression(Database& database, const std::string& pattern, const std::vector<Tree>& parts) {
  TRY_ASSIGN(Tree query, parse_select(database, {"SELECT ", {pattern}}));
  Tree expression = std::move(query.at("select_list").at(0));
  walk(expression, [&](Tree& node) {
    if (text_of(node, "class") != "PARAMETER") return;
    node = parts.at(std::stoul(text_of(node, "identifier")) - 1);
    node["alias"] = "";
  });
  return expression;
}

Result<std::string> to_sql(Database& database, const Tree& query) {
  const Tree statement{{"node", query}, {"named_param_map", Tree::array()}};
  return call(database, "json_deserialize_sql",
              Tree{{"error", false}, {"statements", Tree::array({statement})}}.dump());
}

void walk(Tree& tree, const std::function<void(Tree&)>& visit) {
  if (!tree.is_structured()) return;
  for (Tree& child : tree) walk(child, visit);
  if (tree.is_object()) visit(tree);
}

bool is_set(const Tree& node, const char* key) { return node.contains(key) && !node.at(key).empty(); }

std::string text_of(const Tree& node, const char* key) {
  const auto found = node.find(key);
  return found != node.end() && found->is_string() ? found->get<std::string>() : "";
}

std::vector<std::string> names_of(const Tree& column_reference) {
  if (text_of(column_reference, "class") != "COLUMN_REF") return {};
  return column_reference.at("column_names").get<std::vector<std::string>>();
}

std::vector<std::string> unqualified_names_of(const Tree& column_reference) {
  std::vector<std::string> names = names_of(column_reference);
  if (names.size() > 1 && same_name(names[0], "input")) names.erase(names.begin());
  return names;
}

}  // namespace freshet::sql
