#include "sql/missing_names.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "sql/lineage.h"

namespace freshet::sql {
namespace {

struct Complaint {
  std::string_view before;
  std::string_view after;
};

// DuckDB's C interface gives only text, so these are its binder's words. The tests have each.
constexpr std::array kComplaints = std::to_array<Complaint>({
    {"Referenced column \"", "\" not found"},
    {"Referenced table \"", "\" not found"},
    {"Could not find key \"", "\" in struct"},
    {"does not have a column named \"", "\"\n"},
    {"Column \"", "\" referenced that exists in the SELECT clause"},
    {"Column \"", "\" in EXCLUDE list not found"},
    {"Column \"", "\" in REPLACE list not found"},
});

std::optional<std::string_view> name_in(std::string_view message) {
  for (const auto& [before, after] : kComplaints) {
    const std::size_t begin = message.find(before);
    const std::size_t end = message.find(after, begin);
    if (begin != std::string_view::npos && end != std::string_view::npos) {
      return message.substr(begin + before.size(), end - begin - before.size());
    }
  }
  return std::nullopt;
}

bool is_null(const Tree& node) {
  return text_of(node, "class") == "CONSTANT" && node.at("value").value("is_null", false);
}

// `x.name` and `x['name']`, where x is not a plain column.
bool extracts(const Tree& node, std::string_view name) {
  const std::string type = text_of(node, "type");
  if (type != "STRUCT_EXTRACT" && type != "ARRAY_EXTRACT") return false;
  const Tree& children = node.at("children");
  return is_null(children.at(0)) || same_name(text_of(children.back().value("value", Tree::object()), "value"), name);
}

bool refers_to(const Tree& node, std::string_view name, const Schema& schema) {
  const std::vector<std::string> names = unqualified_names_of(node);
  const auto part = std::ranges::find_if(names, [&](const std::string& each) { return same_name(each, name); });
  return part != names.end() && find_path(schema, join(std::span(names.begin(), part + 1), ".")).empty();
}

// From its EXCLUDE and REPLACE lists.
bool remove_from_star(Tree& star, std::string_view name) {
  const auto names_it = [&](const Tree& entry) {
    return same_name(entry.is_object() ? text_of(entry, "key") : entry.get<std::string>(), name);
  };
  std::size_t removed = 0;
  for (const char* list : {"exclude_list", "replace_list"})
    removed += std::erase_if(star.at(list).get_ref<Tree::array_t&>(), names_it);
  return removed > 0;
}

}  // namespace

Result<std::optional<Located>> replace_missing_name(Database& database, const Wrapped& sql, const Schema& schema,
                                                    std::string_view message, Tree& query) {
  const auto name = name_in(message);
  if (!name) return std::nullopt;
  TRY_ASSIGN(const Tree null, make_expression(database, "NULL"));
  std::optional<Located> missing;
  walk(query, [&](Tree& node) {
    if (text_of(node, "class") == "STAR" && same_name(text_of(node, "relation_name"), *name)) {
      // A struct that no record has had has no fields. Columns that are named like the ordinal are left out.
      missing = Located{std::string(*name), sql.place_of(node)};
      node = null;
      node["alias"] = text("{}_fields_of_{}", kOrdinal, *name);
    } else if (text_of(node, "class") == "STAR") {
      if (message.contains(" list not found") && remove_from_star(node, *name))
        missing = Located{std::string(*name), sql.place_of(node)};
    } else if (extracts(node, *name) || refers_to(node, *name, schema)) {
      const std::vector<std::string> names = names_of(node);
      if (!missing) missing = Located{names.empty() ? std::string(*name) : join(names, "."), sql.place_of(node)};
      const std::string alias = text_of(node, "alias");
      node = null;
      node["alias"] = alias;
    }
  });
  return missing;
}

}  // namespace freshet::sql
