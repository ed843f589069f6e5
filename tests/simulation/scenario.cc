#include "scenario.h"

#include <utility>

namespace freshet::simulation {
namespace {

using namespace std::chrono_literals;

constexpr const char* kLookupName = "sums";

std::vector<Recipe> choose_recipes(Chance& chance) {
  using Kind = Recipe::Kind;
  std::vector<Recipe> recipes{{.name = "events", .reads_topic = true}};
  if (chance.one_in(2)) recipes[0].retention = 30min;
  if (chance.one_in(5)) recipes.push_back({.name = "copy"});
  if (!chance.one_in(3)) {
    recipes.push_back({.name = "latest", .kind = Kind::upserts, .reads_topic = chance.one_in(2)});
    using enum Recipe::Query;
    if (chance.one_in(2))
      recipes.push_back(
          {.name = "follower", .kind = Kind::follows, .query = chance.pick({filter, keyed_filter, sums, view, join})});
  }
  if (chance.one_in(2)) {
    Recipe totals{.name = "totals",
                  .kind = Kind::sums,
                  .reads_topic = chance.one_in(4),
                  .hides_multiples_of_3 = chance.one_in(2)};
    if (!totals.reads_topic && chance.one_in(2)) totals.window = 1h;
    recipes.push_back(std::move(totals));
  }
  if (chance.one_in(3)) {
    recipes.push_back(
        {.name = kLookupName, .kind = Kind::sums, .is_lookup = true, .hides_multiples_of_3 = chance.one_in(2)});
    recipes.push_back({.name = "joined", .kind = Kind::joins, .wait = chance.pick<Duration>({0s, 0s, 2min})});
  }
  Recipe& any = recipes[chance.index_in(recipes)];
  const bool has_row_column = any.kind == Kind::follows && any.query == Recipe::Query::filter;
  any.has_target = !any.is_lookup && !has_row_column && !chance.one_in(3);
  return recipes;
}

std::string in_yaml(Duration duration) {
  return text("{}s", std::chrono::floor<std::chrono::seconds>(duration).count());
}

// The model takes no notice of what is chosen here, because none of it may change the rows.
std::string choose_storage(const Recipe& recipe, Chance& chance) {
  std::string options;
  if (recipe.name == "events" || chance.one_in(3))
    options += text(", formats: [iceberg{}]", chance.pick({"", ", delta", ", hudi", ", delta, hudi"}));
  if (recipe.kind != Recipe::Kind::sums && recipe.query != Recipe::Query::sums && chance.one_in(6))
    options += ", partition_by: 'bucket(2, id)'";
  if (chance.one_in(6)) options += ", sort_by: k";
  return options;
}

std::string choose_maintenance(Chance& chance) {
  std::string options = text("orphan_age: 1h, min_files: {}", 2 + chance.below(3));
  options += text(", keep_snapshots: {}", chance.pick({1, 2, 5}));
  return options + text(", reader_grace: {}", chance.pick({"1s", "10m"}));
}

std::string destination_of(const Recipe& recipe, Chance& chance) {
  if (recipe.is_lookup) return "lookup: {key: [k]}";
  std::string to = text("table: shop.{}", recipe.name) + choose_storage(recipe, chance);
  if (recipe.retention) to += ", retention: " + in_yaml(*recipe.retention);
  if (recipe.has_target) to += ", outside: store";
  if (recipe.query != Recipe::Query::filter && recipe.query != Recipe::Query::sums) return to + ", key: k";
  if (recipe.kind != Recipe::Kind::upserts) return to;
  // The rows of a table have no order within a slice of stream time, so their reader must name one.
  return to + ", key: k, delete_when: gone" + (recipe.reads_topic ? "" : ", order_by: id");
}

std::string query_in_yaml(Recipe::Query query) {
  switch (query) {
    case Recipe::Query::filter:
    case Recipe::Query::keyed_filter: return "    transform: [filter: id % 4 <> 0]\n";
    case Recipe::Query::sums: return "    aggregate: select k % 2 as k, sum(id) as id from input group by 1\n";
    case Recipe::Query::view: return "    view: select k, id from latest order by id desc limit 2\n";
    case Recipe::Query::join: break;
  }
  return "    transform: [derive: {after: k + 1}]\n    join: {next: {flow: latest, using: [after], type: inner}}\n";
}

std::string flow_in_yaml(const Recipe& recipe, Chance& chance) {
  std::string yaml = text("  {}:\n    from: {{{}}}\n    every: {}\n", recipe.name,
                          recipe.reads_topic                     ? "kafka: events"
                          : recipe.kind == Recipe::Kind::follows ? "flow: latest"
                                                                 : "flow: events",
                          in_yaml(recipe.name == "events" && chance.one_in(2) ? 10s : Duration(kEvery)));
  if (recipe.kind == Recipe::Kind::sums) {
    yaml += text("    aggregate: select k, sum(id) as id from input where not gone group by k{}\n",
                 recipe.hides_multiples_of_3 ? " having sum(id) % 3 <> 0" : "");
  }
  if (recipe.kind == Recipe::Kind::follows) yaml += query_in_yaml(recipe.query);
  if (recipe.window) yaml += text("    window: {}\n", in_yaml(*recipe.window));
  if (recipe.kind == Recipe::Kind::joins) {
    yaml += text("    join: {{found: {{lookup: {}, using: [k]{}}}}}\n", kLookupName,
                 recipe.wait > 0s ? ", wait: " + in_yaml(recipe.wait) : "");
  }
  yaml += text("    to: {{{}}}\n", destination_of(recipe, chance));
  return yaml + text("    maintenance: {{{}}}\n", choose_maintenance(chance));
}

}  // namespace

Scenario choose_scenario(Chance& chance) {
  Scenario scenario{choose_recipes(chance), "connections: {broker: {type: kafka, servers: 'simulated:1'}}\nflows:\n"};
  for (const Recipe& recipe : scenario.recipes) scenario.yaml += flow_in_yaml(recipe, chance);
  return scenario;
}

}  // namespace freshet::simulation
