#include "sql/suspects.h"

#include "base/text.h"

namespace freshet::sql {
namespace {

bool is_conversion(const Tree& node) {
  if (text_of(node, "class") == "CAST") return !node.value("try_cast", false);
  return text_of(node, "class") == "FUNCTION" && same_name(text_of(node, "function_name"), "strptime");
}

// Conversions that are evaluated for every row, innermost first. One behind a CASE, AND or COALESCE may be guarded.
void collect_conversions(const Tree& node, std::vector<Tree>& found) {
  const std::string kind = text_of(node, "class");
  const std::string type = text_of(node, "type");
  if (kind == "CASE") {
    collect_conversions(node.at("case_checks").at(0).at("when_expr"), found);
  } else if (kind == "CONJUNCTION" || type == "OPERATOR_COALESCE") {
    collect_conversions(node.at("children").at(0), found);
  } else if (node.is_structured() && kind != "LAMBDA" && kind != "SUBQUERY" && type != "OPERATOR_TRY") {
    for (const Tree& child : node) collect_conversions(child, found);
    if (is_conversion(node)) found.push_back(node);
  }
}

class SuspectQueryMaker {
 public:
  SuspectQueryMaker(Database& database, const Tree& query) : database_(database), query_(query) {}

  // `guard` says which rows reach the expression.
  Result<void> add(const Tree& expression, const Tree& guard) {
    std::vector<Tree> conversions;
    collect_conversions(expression, conversions);
    for (const Tree& conversion : conversions) TRY(add_conversion(conversion, guard));
    // TRY gives null for an error, so a list tells that from a null value. It throws and catches once per bad row.
    TRY_ASSIGN(Tree reason, make_expression(database_, "NULL::VARCHAR"));
    TRY_ASSIGN(general_.emplace_back(), search(reason, "CASE WHEN $1 THEN TRY([$2]) IS NULL END", {guard, expression}));
    return {};
  }

  std::vector<Tree> take() {
    quick_.append_range(general_);
    return std::move(quick_);
  }

 private:
  // A conversion has a twin that gives null instead of throwing, which costs no exception however many rows are bad.
  Result<void> add_conversion(const Tree& conversion, const Tree& guard) {
    const bool cast = text_of(conversion, "class") == "CAST";
    const Tree& value = cast ? conversion.at("child") : conversion.at("children").at(0);
    Tree twin = conversion;
    twin[cast ? "try_cast" : "function_name"] = cast ? Tree(true) : Tree("try_strptime");
    const std::string target = cast ? "' to ' || typeof($2)" : "' by the pattern ' || $3::VARCHAR";
    TRY_ASSIGN(const Tree reason,
               make_expression(database_, "'cannot convert ''' || left($1::VARCHAR, 60) || '''' || " + target,
                               {value, twin, cast ? twin : conversion.at("children").back()}));
    TRY_ASSIGN(quick_.emplace_back(),
               search(reason, "CASE WHEN $1 THEN $2 IS NOT NULL AND $3 IS NULL END", {guard, value, twin}));
    return {};
  }

  Result<Tree> search(const Tree& reason, const std::string& condition, const std::vector<Tree>& parts) {
    Tree search = query_;
    search["select_list"] = Tree::array({reason, query_.at("select_list").back()});
    search["modifiers"] = Tree::array();
    TRY_ASSIGN(search["where_clause"], make_expression(database_, condition, parts));
    return search;
  }

  Database& database_;
  const Tree& query_;
  std::vector<Tree> quick_;
  std::vector<Tree> general_;
};

}  // namespace

Result<std::vector<Tree>> suspect_queries_for(Database& database, const Tree& query) {
  if (text_of(query, "type") != "SELECT_NODE" || text_of(query.at("from_table"), "type") != "BASE_TABLE") {
    return std::vector<Tree>{};
  }
  SuspectQueryMaker maker(database, query);
  TRY_ASSIGN(Tree guard, make_expression(database, "true"));
  if (const Tree& where = query.at("where_clause"); !where.is_null()) {
    TRY_ASSIGN(const Tree tested, make_expression(database, "CASE WHEN $1 THEN true ELSE false END", {where}));
    TRY(maker.add(tested, guard));
    guard = where;
  }
  for (const Tree& item : query.at("select_list")) {
    if (text_of(item, "class") == "STAR") {
      for (const Tree& replaced : item.at("replace_list")) TRY(maker.add(replaced.at("value"), guard));
    } else if (text_of(item, "class") != "COLUMN_REF") {
      TRY(maker.add(item, guard));
    }
  }
  return maker.take();
}

}  // namespace freshet::sql
