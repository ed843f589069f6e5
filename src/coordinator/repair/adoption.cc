#include "coordinator/repair/adoption.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/ids.h"
#include "base/text.h"
#include "codec/records/typed_rows.h"
#include "coordinator/commit/main_table.h"
#include "coordinator/repair/handover.h"
#include "table/evolution.h"
#include "table/iceberg/adoption.h"
#include "table/iceberg/partitioning.h"
#include "table/layout.h"

namespace freshet::coordinator {
namespace {

Result<void> check_can_adopt(const Flow& flow, const iceberg::TableMetadata& table) {
  TRY(iceberg::check_format_version(table.format_version));
  if (table.format_version < iceberg::kFormatVersion)
    return invalid("it is of Iceberg's format version 1; set its property `format-version` to 2 first");
  if (flow.family || flow.source.reads_flows() || flow.source.abilities.is_database || flow.aggregation ||
      flow.following)
    return invalid(
        "only a flow that appends or upserts from a topic, a stream or files can go on in another engine's rows");
  for (const std::string_view name : {kCommitColumn, kTimeColumn}) {
    if (find_field(table.schema, name) != nullptr)
      return invalid("Freshet needs the name of its column '{}'; rename that first", name);
  }
  for (const std::string& name : flow.has_key() ? flow.merging.key : std::vector<std::string>{}) {
    if (find_path(table.schema, name).empty()) return invalid("it has no column '{}' for the flow's key", name);
  }
  return {};
}

// One request for each partition. Equality deletes of an unpartitioned spec apply to all.
Result<std::vector<AdoptRequest>> requests_for(storage::Store& store, const iceberg::TableMetadata& table,
                                               const TableLayout& layout) {
  TRY_ASSIGN(auto entries, table::completed_entries(store, table.current_snapshot()));
  std::map<std::pair<int, PartitionValues>, AdoptRequest> by_partition;
  std::vector<SequencedFile> global_deletes;
  std::map<std::string, std::int64_t> sequence_numbers;
  const auto is_equality = [](const iceberg::ManifestEntry& entry) {
    return entry.file.content == DataFile::Content::equality_deletes && entry.file.format == "PARQUET";
  };
  for (const iceberg::ManifestEntry& entry : entries) {
    const DataFile& file = entry.file;
    sequence_numbers[file.path] = entry.sequence_number;
    if (!is_equality(entry)) continue;
    auto& list =
        file.partition.empty() ? global_deletes : by_partition[{file.spec_id, file.partition}].equality_deletes;
    list.push_back(
        {{{.path = file.path, .records = file.records, .size = file.size, .equality_ids = file.equality_ids}},
         entry.sequence_number});
  }
  std::erase_if(entries, is_equality);
  TRY_ASSIGN(const table::LiveFiles live, table::live_files_among(std::move(entries)));
  for (const LiveFile& file : live.files)
    by_partition[{file.data.spec_id, file.data.partition}].data.push_back(
        {table::without_statistics(file), sequence_numbers.at(file.data.path)});
  std::vector<AdoptRequest> requests;
  for (AdoptRequest& request : by_partition | std::views::values) {
    request.table = layout;
    request.equality_deletes.append_range(global_deletes);
    requests.push_back(std::move(request));
  }
  return requests;
}

// Counts the rows, and has position deletes take the place of equality deletes, which Freshet does not read.
Result<void> take_in_rows(const FlowWork& work, const MainTable& table, Batch& batch) {
  storage::Store& store = table.lake().store;
  TRY_ASSIGN(auto requests, requests_for(store, table.metadata(), batch.layout));
  std::vector<AdoptRequest> with_deletes;
  for (AdoptRequest& request : requests) {
    for (const SequencedFile& each : request.equality_deletes) batch.replaced.insert(each.file.data.path);
    const auto has_deletes = [](const SequencedFile& each) { return !each.file.deletes.empty(); };
    if (!request.equality_deletes.empty() || std::ranges::any_of(request.data, has_deletes)) {
      with_deletes.push_back(std::move(request));
    } else {
      for (const SequencedFile& each : request.data) batch.counts.rows += each.file.data.records;
    }
  }
  for (const Result<AdoptResult>& result : work.executor.run_all(std::move(with_deletes), work.stop)) {
    TRY(result);
    batch.files.append_range(result->files);
    batch.counts.rows += result->rows;
  }
  batch.foreign_rows = batch.counts.rows;
  batch.depends_on_rows = true;
  return {};
}

iceberg::Properties properties_for(const Flow& flow, const iceberg::TableMetadata& table, const Batch& batch) {
  iceberg::Properties properties = table::new_table_properties(table.location);
  std::erase_if(properties, [&](const auto& entry) { return table.properties.contains(entry.first); });
  properties[lake::kFlowIdKey] = random_uuid();
  properties[lake::kFlowNameKey] = flow.name;
  properties[iceberg::kAdoptedKey] =
      iceberg::spell_adoption({table.last_sequence_number, find_field(batch.layout.schema, kCommitColumn)->id,
                               find_field(batch.layout.schema, kTimeColumn)->id, to_micros(batch.stream_time)});
  if (flow.partition_by.empty()) properties[iceberg::kPartitionByKey] = iceberg::partition_by_record({});
  return properties;
}

}  // namespace

Result<void> adopt_table(const lake::Lake& lake, const FlowWork& work, const std::string& spark_checkpoint) {
  const Flow& flow = work.flow;
  TRY_ASSIGN(const auto found, lake.catalog.load(flow.table));
  if (!found) return not_found("the catalog has no table {}", flow.table.full());
  if (found->properties.contains(lake::kCheckpointKey)) {
    work.report.done.emplace_back("it is a flow's table already");
    return {};
  }
  TRY(check_can_adopt(flow, *found));
  lake::FlowTable state{
      .name = flow.table, .metadata = *found, .last_stream_time = lake.clock.now(), .columns = {found->schema}};
  state.side_folder = lake::proper_side_folder(lake, state);
  state.checkpoint.source_since = iceberg::kAdoptionCommit;
  if (flow.has_key()) state.checkpoint.merge.key.assign_range(flow.merging.key | std::views::transform(fold_case));
  TRY_ASSIGN(MainTable table, MainTable::continuing_from(lake, std::move(state)));

  Batch batch = table.empty_batch(std::string(AdoptRequest::kTag));
  TRY_ASSIGN(const auto position, position_after_writer(lake, work, *found, spark_checkpoint));
  batch.position = position.value_or(Position{});
  TRY(take_in_rows(work, table, batch));
  const Schema own_columns{{std::string(kCommitColumn), Kind::int64}, {std::string(kTimeColumn), Kind::timestamptz}};
  TRY_ASSIGN(table::Evolution evolved, table::evolve(found->schema, found->last_column_id, own_columns));
  batch.layout.schema = std::move(evolved.schema);
  batch.properties = properties_for(flow, *found, batch);
  // Records then take the table's types, where text or a number would otherwise be inferred as something wider.
  if (flow.transform.empty() && flow.joins.empty() && !flow.decoding.declared)
    batch.schemas = InputSchemas{codec::learned_from(found->schema, flow.decoding)};
  TRY(table.commit(batch));
  work.report.done.insert(work.report.done.begin(), text("adopted it, with {}", counted(batch.counts.rows, "row")));
  return {};
}

}  // namespace freshet::coordinator
