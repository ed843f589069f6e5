// Where a flow's rows go, and how the table is kept.
#include <algorithm>

#include "base/text.h"
#include "config/options/options.h"

namespace freshet::config {
namespace {

Reader<std::vector<PartitionRule>> partitioning_reader() {
  using T = std::vector<PartitionRule>;
  return then<T>(list_of(then<PartitionRule>(words("rule"), PartitionRule::parse)), [](T list) -> Result<T> {
    for (auto rule = list.begin(); rule != list.end(); ++rule) {
      const auto repeats = [&](const PartitionRule& other) { return same_name(other.name(), rule->name()); };
      if (std::any_of(list.begin(), rule, repeats)) return invalid("{} is given twice", rule->name());
    }
    return list;
  });
}

Reader<Retention> retention_reader() {
  using T = Retention;
  return short_or_long(
      then<T>(positive_duration(), [](Duration keep) { return T{std::string(kTimeColumn), keep}; }),
      object<T>(
          "Retention",
          {
              key<T>("column", words("column"), &T::column, "A date or a timestamp. Rows where it is null stay.")
                  .otherwise("_time"),
              key<T>("keep", positive_duration(), &T::keep, "Rows whose time is longer ago are removed.").required(),
          }));
}

void set_formats(Target& target, const std::vector<TableFormat>& formats) {
  target.mirrors.insert_range(formats);
  target.mirrors.erase(TableFormat::iceberg);
}

Reader<std::string> further_catalog_reader(const Context& context) {
  return then<std::string>(catalog_name_reader(context), [&context](const std::string& name) -> Result<std::string> {
    if (context.connections.at(name) != context.catalog) return name;
    return invalid("'{}' is the catalog of record, and lists the table already", name);
  });
}

Result<void> settle_hudi(const Node& to, Flow& flow) {
  if (!flow.mirrors.contains(TableFormat::hudi)) return {};
  if (const Node* node = to.find("updates"); node != nullptr && flow.merging.mode == Merging::Mode::merge_on_read) {
    return invalid_at(node->place,
                      "Hudi cannot apply delete files, so its table is `copy_on_write`; leave `updates` out");
  }
  flow.merging.mode = Merging::Mode::copy_on_write;
  return {};
}

template <auto Member>
constexpr auto kInMerging = [](Target& target, auto value) { target.merging.*Member = std::move(value); };

// A `key` in `to` makes the flow upsert, and so do change events, which bring their own key and order.
Result<void> settle_upserts(const Node& to, Flow& flow) {
  Merging& merging = flow.merging;
  merging.has_events = flow.source.abilities.carries_changes;
  if (merging.key.empty() && !merging.has_events) {
    TRY(refuse_any(to, {"order_by", "delete_when", "keep_deletes", "tombstones"}, "needs a `key`"));
    merging.tombstones_delete = false;
    return {};
  }
  merging.rule = Merging::Rule::upsert;
  if (!merging.has_events) return {};
  if (merging.key.empty() && flow.source.format.changes != Format::Changes::none)
    return invalid_at(to.place, "change events in files do not say which columns are the key; name them with `key`");
  if (const Node* node = to.find("order_by")) {
    return invalid_at(node->key.place, "change events are ordered by the database's log; leave `order_by` out");
  }
  merging.order_by = {std::string(kPositionColumn)};
  merging.from_database = flow.source.abilities.is_database;
  for (const char* option : {"key", "delete_when"}) {
    if (const Node* node = to.find(option); node != nullptr && merging.from_database)
      return invalid_at(
          node->key.place,
          "the database gives the key and the deletes; leave `{}` out, or put it in a flow that reads this one",
          option);
  }
  return {};
}

// `deduplicate` is done as an upsert in which the first row wins, so the table is only ever added to.
Result<void> settle_deduplicate(const Node& node, Flow& flow) {
  const auto step = std::ranges::find_if(
      flow.transform, [](const Step& each) { return std::holds_alternative<DeduplicateStep>(each); });
  if (step == flow.transform.end()) return {};
  const Place place = node.find("transform")->items.at(step - flow.transform.begin()).place;
  if (step + 1 != flow.transform.end())
    return invalid_at(place, "`deduplicate` works on the finished rows, so it must be the last step");
  if (flow.merging.rule == Merging::Rule::upsert)
    return invalid_at(place, "a table with a key already has one row for each; leave `deduplicate` out");
  const auto& [columns, span] = std::get<DeduplicateStep>(*step);
  flow.merging = {.rule = Merging::Rule::deduplicate,
                  .key = columns,
                  .order_by = {std::string(kTimeColumn)},
                  .mode = Merging::Mode::copy_on_write,
                  .remember = span};
  return {};
}

}  // namespace

Reader<Target> target_reader(const Context& context) {
  using T = Target;
  std::vector<Key<T>> keys{
      key<T>("table", then<TableName>(words("name"), TableName::parse), &T::table,
             "`namespace.table`. A bare name is in the namespace `main`. A lookup or an outside target needs none. "
             "With `{topic}`, `{folder}`, `{route}` or `{table}`, the flow is a family."),
      key<T>("partition_by", partitioning_reader(), &T::partition_by,
             "A column, or `year(c)`, `month(c)`, `day(c)`, `hour(c)`, `bucket(16, c)` or `truncate(4, c)`. A "
             "change applies to new files."),
      key<T>("sort_by", column_names(), &T::sort_by, "Files are sorted by these as they are compacted."),
      key<T>("key", column_names(), kInMerging<&Merging::key>,
             "The table keeps one row for each key. It cannot change without a reset."),
      key<T>("order_by", column_names(), kInMerging<&Merging::order_by>,
             "Of a key's records, the greatest stays. Default: the last in the source."),
      key<T>("delete_when", located("SQL"), kInMerging<&Merging::delete_when>,
             "A record for which this is true deletes its key's row."),
      key<T>("keep_deletes", duration(), kInMerging<&Merging::remember>,
             "For this long, an older record cannot bring a deleted row back.")
          .otherwise("7d"),
      key<T>(
          "tombstones", one_of({"delete", "skip"}),
          [](T& target, std::size_t choice) { target.merging.tombstones_delete = choice == 0; },
          "What a Kafka record with a null value does in a table with a key.")
          .otherwise("delete"),
      key<T>("updates", choice<Merging::Mode>({"merge_on_read", "copy_on_write"}), kInMerging<&Merging::mode>,
             "Whether a replaced row is listed in a delete file, or its data file is written again. With Hudi it "
             "is always written again.")
          .otherwise("merge_on_read"),
      key<T>("formats", list_of(choice<TableFormat>({"iceberg", "delta", "hudi"})), set_formats,
             "The table is always Iceberg. Delta and Hudi are read-only mirrors of the same files.")
          .otherwise("[iceberg]"),
      key<T>("publish_to", list_of(further_catalog_reader(context)), &T::publish_to,
             "Further catalogs that list the table, for reading."),
      key<T>("retention", retention_reader(), &T::retention,
             "How long rows stay. A duration alone goes by `_time`. Default: for good."),
  };
  keys.append_range(outside_keys(context));
  return object<T>("Target", std::move(keys));
}

Reader<Maintenance> maintenance_reader() {
  using T = Maintenance;
  return object<T>(
      "Maintenance",
      {
          key<T>("automatic", boolean(), &T::automatic,
                 "Whether services run in syncs. Otherwise only `freshet table compact` and `clean` run them.")
              .otherwise("true"),
          key<T>("file_size", size(4 * kKiB, 2 * kGiB), &T::file_size,
                 "What compaction aims for. A file under a quarter of it is small.")
              .otherwise("128MiB"),
          key<T>("min_files", integer(2, 1000), &T::min_files,
                 "Small files are merged once a partition has this many of like size.")
              .otherwise("10"),
          key<T>("keep_snapshots", integer(1, 100'000), &T::keep_snapshots,
                 "Older snapshots than these expire. Each one kept makes commits a little slower.")
              .otherwise("100"),
          key<T>("keep_history", duration(), &T::keep_history,
                 "A snapshot also expires this long after it was replaced.")
              .otherwise("7d"),
          key<T>("reader_grace", duration(), &T::reader_grace,
                 "An expired snapshot's data files stay until this long after it was replaced, for queries that are "
                 "still running.")
              .otherwise("1h"),
          key<T>("orphan_age", duration(), &T::orphan_age,
                 "A file that nothing names is deleted at this age. It must exceed any other engine's longest write.")
              .otherwise("3d"),
      });
}

Result<void> settle_merging(const Node& node, const Context& context, Flow& flow) {
  TRY(settle_upserts(*node.find("to"), flow));
  TRY(settle_deduplicate(node, flow));
  TRY(settle_hudi(*node.find("to"), flow));
  flow.merging.cache_folder = text("{}/cache/{}", context.state_folder, flow.table.full());
  return {};
}

}  // namespace freshet::config
