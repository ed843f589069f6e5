#include "sql/aggregate_split.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "sql/syntax.h"

namespace freshet::sql {
namespace {

// Equal for two spellings of one expression.
Tree essence(Tree expression) {
  walk(expression, [](Tree& node) {
    std::vector<std::string> names = unqualified_names_of(node);
    for (std::string& name : names) name = fold_case(name);
    if (!names.empty()) node["column_names"] = names;
    node.erase("query_location");
    if (node.contains("class")) node.erase("alias");
  });
  return expression;
}

bool has_node(Tree tree, const std::function<bool(const Tree&)>& matches) {
  bool found = false;
  walk(tree, [&](const Tree& node) { found |= matches(node); });
  return found;
}

Tree named(Tree expression, const std::string& alias) {
  expression["alias"] = alias;
  return expression;
}

Tree column(const std::string& name, const std::string& alias = "") {
  return {{"class", "COLUMN_REF"}, {"type", "COLUMN_REF"}, {"alias", alias}, {"column_names", Tree::array({name})}};
}

// A stored struct needs names, which (a, b) lacks.
Tree with_field_names(Tree expression) {
  if (text_of(expression, "function_name") != "row") return expression;
  expression["function_name"] = "struct_pack";
  for (int index = 1; Tree& child : expression.at("children")) child["alias"] = text("v{}", index++);
  return expression;
}

class Splitter {
 public:
  Splitter(Database& database, const Aggregation& aggregation, const std::set<std::string>& aggregates)
      : database_(database), aggregation_(aggregation), aggregates_(aggregates), sql_{"", aggregation.query, ""} {}

  Result<SplitQuery> run() {
    TRY_ASSIGN(query_, parse_select(database_, sql_));
    TRY(check_shape());
    Tree& items = query_.at("select_list");
    for (const Tree& item : items) {
      // WHERE and the other items may name it.
      if (!has_aggregate(item) && !text_of(item, "alias").empty() && !names_alias_of_aggregate(item))
        inputs_.push_back(item);
    }
    for (Tree& item : items) TRY(name_item(item));
    TRY(find_groups());
    TRY(order_groups());
    for (std::size_t index = 0; index < groups_.size(); ++index)
      inputs_.push_back(named(groups_[index], text("__g{}", index)));

    TRY_ASSIGN(Tree select, parse_select(database_, {"", {"SELECT __id"}}));
    for (Tree item : items) {
      TRY(over_groups(item));
      select["select_list"].push_back(std::move(item));
    }
    TRY_ASSIGN(split_.select, to_sql(database_, select));
    if (Tree having = query_.at("having"); !having.is_null()) {
      TRY(over_groups(having));
      TRY_ASSIGN(split_.having, print(having).transform([](const std::string& sql) { return " WHERE " + sql; }));
    }
    TRY(add_times());
    TRY(print_rows());
    return std::move(split_);
  }

 private:
  [[nodiscard]] std::unexpected<Error> refuse(const Tree& node, const std::string& why) const {
    return invalid_at(sql_.place_of(node), "{}", why);
  }

  [[nodiscard]] bool is_aggregate(const Tree& node) const {
    const std::string function = fold_case(text_of(node, "function_name"));
    return text_of(node, "class") == "FUNCTION" && (aggregates_.contains(function) || is_aggregate_macro(function));
  }
  [[nodiscard]] bool has_aggregate(const Tree& tree) const {
    return has_node(tree, [this](const Tree& node) { return is_aggregate(node); });
  }
  static bool mentions(const Tree& tree, const std::string& name) {
    return has_node(tree,
                    [&](const Tree& node) { return !names_of(node).empty() && same_name(names_of(node)[0], name); });
  }
  // As in `sum(x) AS total, total * 2`.
  [[nodiscard]] bool names_alias_of_aggregate(const Tree& item) const {
    return std::ranges::any_of(query_.at("select_list"), [&](const Tree& other) {
      const std::string alias = text_of(other, "alias");
      return has_aggregate(other) && mentions(item, alias) && !mentions(other, alias);
    });
  }

  [[nodiscard]] Result<void> check_shape() const {
    if (text_of(query_, "type") != "SELECT_NODE") return refuse(query_, "`aggregate` is one SELECT, without UNION");
    for (const Tree& modifier : query_.at("modifiers")) {
      if (text_of(modifier, "type") != "ORDER_MODIFIER")
        return refuse(query_,
                      "`aggregate` takes no DISTINCT or LIMIT, as each group is kept on its own; use GROUP BY, and "
                      "limit when you query the table");
    }
    if (query_.at("group_sets").size() > 1)
      return refuse(query_, "ROLLUP, CUBE and GROUPING SETS are not supported; write a flow for each set of groups");
    const auto is = [](const char* kind) {
      return [kind](const Tree& node) { return text_of(node, "class") == kind; };
    };
    for (const Tree& part : {query_.at("select_list"), query_.at("having"), query_.at("qualify")}) {
      if (has_node(part, is("WINDOW")) || is_set(query_, "qualify"))
        return refuse(
            query_,
            "window functions are not supported, as each group is kept on its own; for a sliding window, set `window`");
      if (has_node(part, is("STAR"))) return refuse(query_, "name each column of an aggregate, without `*`");
    }
    return {};
  }

  Result<std::string> print(const Tree& expression) {
    TRY_ASSIGN(Tree alone, parse_select(database_, {"", {"SELECT 1"}}));
    alone["select_list"][0] = expression;
    TRY_ASSIGN(const std::string sql, to_sql(database_, alone));
    return sql.substr(std::string_view("SELECT ").size());
  }

  // As DuckDB would.
  Result<void> name_item(Tree& item) {
    std::string name = text_of(item, "alias");
    if (name.empty() && !names_of(item).empty()) name = names_of(item).back();
    if (name.empty()) {
      TRY_ASSIGN(name, print(item));
    }
    if (same_name(name, kTimeColumn) || same_name(name, kCommitColumn)) name += "_";
    if (name.starts_with("__")) return refuse(item, "a column's name cannot start with two underscores");
    if (!names_.insert(fold_case(name)).second)
      return refuse(item, text("two columns are called '{}'; rename one with AS", name));
    item["alias"] = name;
    return {};
  }

  Result<void> find_groups() {
    const Tree& items = query_.at("select_list");
    if (text_of(query_, "aggregate_handling") == "FORCE_AGGREGATES") {
      for (const Tree& item : items) {
        const bool has_column = has_node(item, [](const Tree& node) { return !names_of(node).empty(); });
        if (has_column && !has_aggregate(item) && !names_alias_of_aggregate(item)) add_group(item);
      }
    }
    for (const Tree& group : query_.at("group_expressions")) {
      const Tree number = group.value("value", Tree::object()).value("value", Tree());
      if (text_of(group, "class") == "CONSTANT" && number.is_number_integer()) {
        if (number < 1 || number > items.size()) return refuse(group, "GROUP BY names a column that SELECT lacks");
        add_group(items.at(number.get<std::size_t>() - 1));
        continue;
      }
      // A column of the input comes before an alias, so an alias that is made from its own name is not meant.
      const std::vector<std::string> names = names_of(group);
      const auto aliased = std::ranges::find_if(items, [&](const Tree& item) {
        return names.size() == 1 && same_name(text_of(item, "alias"), names[0]) && !mentions(item, names[0]);
      });
      add_group(aliased != items.end() ? *aliased : group);
    }
    if (groups_.empty() && !has_aggregate(items))
      return refuse(
          query_,
          "`aggregate` needs an aggregate function or GROUP BY; for SQL that works row by row, use `transform`");
    if (aggregation_.is_lookup && !has_aggregate(items))
      return refuse(query_, "a lookup needs at least one aggregate, such as last(name)");
    return {};
  }

  void add_group(const Tree& expression) {
    if (find_group(expression)) return;
    groups_.push_back(expression);
    const Tree& items = query_.at("select_list");
    const auto item = std::ranges::find(items, essence(expression), essence);
    split_.key.push_back(item != items.end() ? text_of(*item, "alias") : "");
  }

  [[nodiscard]] std::optional<std::size_t> find_group(const Tree& expression) const {
    const auto found = std::ranges::find(groups_, essence(expression), essence);
    return found != groups_.end() ? std::optional(found - groups_.begin()) : std::nullopt;
  }

  [[nodiscard]] std::optional<std::size_t> find_key(const std::string& name) const {
    const auto found = std::ranges::find_if(split_.key, std::bind_front(same_name, name));
    return found != split_.key.end() ? std::optional(found - split_.key.begin()) : std::nullopt;
  }

  Result<void> order_groups() {
    if (const auto unnamed = find_key(""); unnamed && !aggregation_.appends) {
      return refuse(groups_[*unnamed],
                    "the groups are the table's key, so each must be a column of SELECT just as it is grouped; GROUP "
                    "BY ALL sees to that");
    }
    const std::string grouped = text("the query groups by [{}]", join(split_.key, ", "));
    for (std::size_t index = 0; index < aggregation_.key.size(); ++index) {
      const auto found = find_key(aggregation_.key[index]);
      if (!found || aggregation_.key.size() != groups_.size())
        return refuse(query_,
                      text("the key is [{}], but {}; make them the same", join(aggregation_.key, ", "), grouped));
      std::swap(groups_[index], groups_[*found]);
      std::swap(split_.key[index], split_.key[*found]);
    }
    if (!aggregation_.finalize) return {};
    split_.finalizing_group = find_key(aggregation_.finalize->by);
    if (split_.finalizing_group) return {};
    return refuse(query_, text("`finalize` goes by '{}', but {}", aggregation_.finalize->by, grouped));
  }

  // Puts columns in place of groups and aggregates.
  Result<void> over_groups(Tree& node) {
    if (!node.is_structured()) return {};
    if (node.is_object() && node.contains("class")) {
      if (const auto group = find_group(node)) {
        node = column(text("__g{}", *group), text_of(node, "alias"));
        return {};
      }
      if (is_aggregate(node)) {
        TRY_ASSIGN(const std::size_t call, add_call(node));
        node = column(text("__v{}", call), text_of(node, "alias"));
        return {};
      }
      if (text_of(node, "class") == "SUBQUERY")
        return refuse(node, "a subquery is not supported in SELECT or HAVING here");
    }
    for (Tree& child : node) TRY(over_groups(child));
    return {};
  }

  Result<std::size_t> add_call(const Tree& node) {
    const std::size_t index = std::ranges::find(calls_, essence(node)) - calls_.begin();
    if (index < calls_.size()) return index;
    calls_.push_back(essence(node));
    Tree inputs = node.at("children");
    AggregateCall call{fold_case(text_of(node, "function_name")), inputs.size(), node.value("distinct", false)};
    for (const Tree& order : node.at("order_bys").at("orders")) {
      call.orders.push_back(
          {text_of(order, "type").starts_with("DESC"), text_of(order, "null_order").ends_with("FIRST")});
      inputs.push_back(order.at("expression"));
    }
    if (has_aggregate(inputs)) return refuse(node, "an aggregate cannot hold another");
    TRY_ASSIGN(split_.recipes.emplace_back(), at(sql_.place_of(node), recipe_for(call)));
    for (std::size_t input = 0; input < inputs.size(); ++input)
      inputs_.push_back(named(with_field_names(inputs[input]), text("__a{}_{}", index, input)));
    if (is_set(node, "filter"))
      TRY(add_input("CASE WHEN $1 THEN true ELSE false END", node.at("filter"), text("__f{}", index)));
    return index;
  }

  Result<void> add_input(const std::string& pattern, const Tree& part, const std::string& name) {
    TRY_ASSIGN(const Tree expression, make_expression(database_, pattern, {part}));
    inputs_.push_back(named(expression, name));
    return {};
  }

  Result<void> add_times() {
    const std::string micros = "epoch_us($1::TIMESTAMPTZ)";

    if (split_.finalizing_group) TRY(add_input(micros, groups_[*split_.finalizing_group], "__by"));
    if (!aggregation_.time) return {};
    TRY_ASSIGN(const Tree time, parse_select(database_, {"SELECT (", *aggregation_.time, "\n)"}));
    return add_input(micros, time.at("select_list").at(0), "__at");
  }

  Result<void> print_rows() {
    if (inputs_.empty()) TRY(add_input("true", {}, "__any"));
    query_["select_list"] = inputs_;
    for (const char* list : {"modifiers", "group_expressions", "group_sets"}) query_[list] = Tree::array();
    query_["aggregate_handling"] = "STANDARD_HANDLING";
    query_["having"] = nullptr;
    TRY_ASSIGN(split_.rows.text, to_sql(database_, query_));
    split_.rows.place = aggregation_.query.place.whole_line();
    return {};
  }

  Database& database_;
  const Aggregation& aggregation_;
  const std::set<std::string>& aggregates_;
  Wrapped sql_;
  Tree query_;
  std::set<std::string> names_;
  std::vector<Tree> groups_;
  std::vector<Tree> calls_;
  std::vector<Tree> inputs_;
  SplitQuery split_;
};

}  // namespace

Result<SplitQuery> split_aggregate(Database& database, const Aggregation& aggregation) {
  TRY_ASSIGN(const auto* aggregates, aggregate_names(database));
  return Splitter(database, aggregation, *aggregates).run();
}

}  // namespace freshet::sql
