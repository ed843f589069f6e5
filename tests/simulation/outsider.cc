#include "outsider.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>

#include "codec/arrow/arrow_schema.h"
#include "iceberg_reader.h"
#include "lake/flow_table.h"
#include "table/evolution.h"
#include "table/iceberg/snapshot.h"
#include "table/layout.h"
#include "table/live_files.h"
#include "table/rows/table_writer.h"
#include "worker/task.h"

namespace freshet::simulation {
namespace {

void compact(const lake::Lake& lake, const TableName& name, const iceberg::TableMetadata& table) {
  const table::LiveFiles live = must(table::live_files(lake.store, table.current_snapshot()));
  if (live.files.empty()) return;
  const TableLayout layout{table.location + "/other", table.schema, table.spec(table.spec_id), "0"};
  const RewriteRequest request{.files = live.files, .table = layout, .file_size = kMiB};
  iceberg::SnapshotPlan plan{.schema = table.schema,
                             .spec = layout.spec,
                             .added = must(worker::run_rewrite(request, lake.store, [](Bytes) { return true; })).files,
                             .summary = {{"operation", "replace"}},
                             .time = lake.clock.now()};
  for (const LiveFile& file : live.files) plan.removed.insert(file.data.path);
  live.add_idle_deletes(plan.removed);
  must(lake.catalog.commit(name, table, must(iceberg::prepare_change(lake.store, table, plan))));
}

void expire(const lake::Lake& lake, const TableName& name, const iceberg::TableMetadata& table) {
  iceberg::TableChange change = iceberg::no_change(table, lake.clock.now());
  for (const auto& [id, snapshot] : table.snapshots) change.expired.insert(id);
  for (const auto& [branch_or_tag, reference] : table.references) change.expired.erase(reference.snapshot_id);
  IcebergReader reader(lake.store);
  const std::set<std::string> kept = reader.named_by(must(lake.catalog.commit(name, table, change)));
  for (const std::string& path : reader.named_by(table)) {
    if (!kept.contains(path)) lake.store.discard(path);
  }
}

}  // namespace

void maintain_from_outside(World& world) {
  const SimulatedLake own(world, Caller::Role::outsider);
  const std::vector<TableName> names = must(own.catalog->list());
  if (names.empty()) return;
  const TableName& name = names[world.chance.index_in(names)];
  const iceberg::TableMetadata table = *must(own.catalog->load(name));
  if (world.happens(2, "outside compactions")) {
    compact(own.lake, name, table);
  } else if (world.happens(1, "outside expiries")) {
    expire(own.lake, name, table);
  }
}

// As in Iceberg's own rollback, only the branch moves: the schema and the properties stay.
void roll_back_from_outside(World& world, const TableName& name) {
  constexpr int kMostUndone = 3;
  const SimulatedLake own(world, Caller::Role::outsider);
  auto table = must(own.catalog->load(name));
  const int earlier = table ? static_cast<int>(table->ancestors().size()) - 1 : 0;
  if (earlier <= 0) return;
  const std::int64_t id = table->ancestors()[1 + world.chance.below(std::min(earlier, kMostUndone))]->id;
  world.count("rollbacks");
  world.trace(text("! rollback of {} to {}", name.full(), id));

  nlohmann::json document = nlohmann::json::parse(table->document);
  document["current-snapshot-id"] = id;
  document["refs"]["main"]["snapshot-id"] = id;
  document["snapshot-log"].push_back({{"snapshot-id", id}, {"timestamp-ms", world.now.time_since_epoch().count()}});
  table->document = document.dump();
  must(own.catalog->commit(name, *table, iceberg::no_change(*table, world.now)));
}

void create_from_outside(World& world, const TableName& name, const Rows& rows) {
  const SimulatedLake own(world, Caller::Role::outsider);
  const iceberg::TableMetadata blank = must(lake::load_or_blank(own.lake, name));
  const Schema schema = must(table::evolve({}, 0, {{"k", Kind::int64}, {"id", Kind::int64}})).schema;
  const auto column = [&](std::int64_t Row::* member) {
    auto values = rows | std::views::transform(member) | std::ranges::to<std::vector>();
    return std::make_shared<arrow::Int64Array>(std::ssize(rows), arrow::Buffer::FromVector(std::move(values)));
  };
  const TableLayout layout{blank.location + kAdoptedFolder, schema, {}, "0"};
  table::TableWriter writer(*own.store, layout);
  must(writer.append(
      *arrow::RecordBatch::Make(codec::to_arrow(schema), std::ssize(rows), {column(&Row::key), column(&Row::id)})));
  const iceberg::SnapshotPlan plan{
      .schema = schema, .added = must(writer.finish()), .summary = {{"operation", "append"}}, .time = world.now};
  must(own.catalog->commit(name, blank, must(iceberg::prepare_change(*own.store, blank, plan))));
}

}  // namespace freshet::simulation
