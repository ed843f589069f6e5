// The options of aggregates, joins and views.
#include <algorithm>
#include <utility>

#include "base/text.h"
#include "config/options/options.h"

namespace freshet::config {
namespace {

constexpr std::chrono::days kLongestWindow{366};

Aggregation& aggregation_of(Flow& flow) { return flow.aggregation ? *flow.aggregation : flow.aggregation.emplace(); }

template <auto Member>
constexpr auto kInAggregation = [](Flow& flow, auto value) { aggregation_of(flow).*Member = std::move(value); };

Reader<Duration> window_reader() {
  return then<Duration>(positive_duration(), [](Duration window) -> Result<Duration> {
    if (window % std::chrono::minutes(1) == Duration::zero() && window <= kLongestWindow) return window;
    return invalid("a window slides by the minute, so it is whole minutes, from 1m to {}d", kLongestWindow.count());
  });
}

Reader<Finalize> finalize_reader() {
  using T = Finalize;
  return object<T>("Finalize", {
                                   key<T>("by", words("column"), &T::by, "A grouped date or timestamp.").required(),
                                   key<T>("after", positive_duration(), &T::after,
                                          "A group is final once one this much later has been seen.")
                                       .required(),
                               });
}

template <JoinKind Kind>
void name_joined(Join& join, const Located& name) {
  join.lookup = name.text;
  join.place = name.place;
  join.kind = Kind;
}

Result<void> check_join(const Node& node) {
  const Node* lookup = node.find("lookup");
  if ((lookup == nullptr) == (node.find("flow") == nullptr))
    return invalid_at(node.place,
                      "a join needs either `flow`, which is kept up to date, or `lookup`, which is matched once");
  if (const Node* as_of = node.find("as_of"); as_of != nullptr && lookup != nullptr)
    return invalid_at(as_of->key.place,
                      "a late version must revise the row, so `as_of` needs `flow` in place of `lookup`");
  if (const Node* wait = node.find("wait"); wait != nullptr && lookup == nullptr)
    return invalid_at(wait->key.place, "a join to a `flow` takes a match whenever it comes; leave `wait` out");
  return {};
}

Reader<Join> join_reader() {
  using T = Join;
  auto reader = object<T>(
      "Join", {
                  key<T>("lookup", located("name"), name_joined<JoinKind::lookup>,
                         "A lookup, or any flow with a key. A row is matched once, as of its stream time."),
                  key<T>("flow", located("name"), name_joined<JoinKind::flow>,
                         "Instead of `lookup`: a flow with a key. A row is made again whenever its match changes."),
                  key<T>("as_of", words("column"), &T::as_of,
                         "With a `flow` of `mode: history`: matches the version that was valid at this column's time."),
                  key<T>("using", column_names(), &T::columns,
                         "The columns that hold its key, in the key's order. Default: those of the same names."),
                  key<T>("wait", duration(), &T::wait,
                         "A row is matched as of this much after its stream time, and waits until then.")
                      .otherwise("0s"),
                  key<T>(
                      "type", one_of({"left", "inner"}), [](T& join, std::size_t type) { join.is_inner = type == 1; },
                      "Whether a row without a match stays, with a null, or is filtered.")
                      .otherwise("left"),
              });
  reader.read = [read = std::move(reader.read)](const Node& node) -> Result<Join> {
    TRY_ASSIGN(Join join, read(node));
    TRY(check_join(node));
    return join;
  };
  return reader;
}

void set_joins(Flow& flow, std::vector<Named<Join>> joins) {
  for (auto& [name, join] : joins) flow.joins.emplace_back(std::move(join)).name = name;
}

Result<void> check_source_allows_joins(const Flow& flow) {
  for (const Join& each : flow.joins) {
    if (each.kind == JoinKind::flow && !flow.source.reads_flows())
      return invalid_at(each.place,
                        "a join to a `flow` needs `from: {{flow: ...}}`; land the records in a table and join in a "
                        "flow that reads it, or use `lookup`");
    if (each.wait > Duration::zero() && !flow.source.reads_flows())
      return invalid_at(each.place,
                        "with `wait`, rows wait in a table; land the records in one, and join in a flow that reads it");
  }
  return {};
}

Result<void> check_without_aggregate(const Node& node, const Node& to, const Flow& flow) {
  TRY(refuse_any(node, {"window", "time", "finalize"}, "needs an `aggregate`"));
  const Node* mode = to.find("mode");
  const bool agrees = mode == nullptr || same_name(mode->text, "history") ||
                      same_name(mode->text, "append") == (flow.merging.rule != Merging::Rule::upsert);
  return agrees ? Result<void>()
                : invalid_at(mode->place,
                             "without an `aggregate`, rows are upserted if there is a `key` and appended if not; "
                             "leave `mode` out");
}

Result<void> settle_aggregate(const Node& node, const Node& to, Flow& flow) {
  Aggregation& aggregation = *flow.aggregation;
  TRY(refuse_any(to, {"order_by", "delete_when", "keep_deletes", "tombstones"},
                 "does not go with an `aggregate`, whose groups are its rows"));
  TRY(refuse_any(
      *node.find("from"), {"cdc"},
      "does not go with an `aggregate`; land the changes in a table, and aggregate in a flow that reads it"));
  if (flow.merging.from_database)
    return invalid_at(aggregation.query.place, "a database's member keeps its rows; aggregate in a flow that reads it");
  if (flow.merging.rule == Merging::Rule::deduplicate)
    return invalid_at(
        aggregation.query.place,
        "`deduplicate` works on a table's rows; do that in one flow, and aggregate in another that reads it");
  if (aggregation.window)
    TRY(refuse_any(node, {"finalize"}, "keeps old groups, and `window` deletes them; choose one"));
  if (!aggregation.window && !aggregation.finalize) TRY(refuse_any(node, {"time"}, "needs a `window` or `finalize`"));
  aggregation.is_lookup = to.find("lookup") != nullptr;
  aggregation.appends = to.find("mode") != nullptr && same_name(to.find("mode")->text, "append");
  if (aggregation.is_lookup)
    TRY(refuse_any(node, {"finalize"}, "frees the states that a lookup is joined by; use `window`"));
  if (aggregation.appends) TRY(refuse_any(to, {"key", "lookup"}, "does not go with `mode: append`"));
  aggregation.key = std::exchange(flow.merging.key, {});
  aggregation.cache_folder = flow.merging.cache_folder + ".states";
  flow.merging.rule = aggregation.appends ? Merging::Rule::append : Merging::Rule::upsert;
  flow.merging.tombstones_delete = false;
  return {};
}

}  // namespace

std::vector<Key<Flow>> pipeline_keys() {
  using T = Flow;
  return {
      key<T>("join", map_of<Named>(join_reader()), set_joins,
             "Each adds a struct column with the row's match in a lookup, or in a flow with a key."),
      key<T>(
          "view", located("SQL"), [](T& flow, Located query) { flow.view = {std::move(query)}; },
          "Any SELECT over the flow's inputs, by their names. It is run whole when one of them has changed."),
      key<T>("aggregate", located("SQL"), kInAggregation<&Aggregation::query>,
             "A SELECT from `input` with GROUP BY, whose result is kept up to date. It cannot change without a reset."),
      key<T>("window", window_reader(), kInAggregation<&Aggregation::window>,
             "The aggregate is over the last so many minutes. Default: all time."),
      key<T>("time", located("SQL"), kInAggregation<&Aggregation::time>,
             "The time that `window` or `finalize` measures. Default for a window: stream time."),
      key<T>("finalize", finalize_reader(), kInAggregation<&Aggregation::finalize>,
             "Old groups keep their rows, free their states, and take no more records."),
  };
}

Result<void> settle_pipeline(const Node& node, Flow& flow) {
  const Node& to = *node.find("to");
  if (const Node* lookup = to.find("lookup"); lookup != nullptr && node.find("aggregate") == nullptr)
    return invalid_at(lookup->key.place,
                      "`to: {{lookup: ...}}` needs an `aggregate`; without one, give the flow a `table` and a `key`, "
                      "and it can be joined all the same");
  TRY(check_source_allows_joins(flow));
  return node.find("aggregate") == nullptr ? check_without_aggregate(node, to, flow) : settle_aggregate(node, to, flow);
}

}  // namespace freshet::config
