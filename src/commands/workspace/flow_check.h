// What can be said of a flow's definition without reading its source.
#pragma once

#include <vector>

#include "lake/flow_table.h"
#include "model/definition/project.h"
#include "model/messages/ingest_job.h"
#include "model/stored/checkpoint.h"

namespace arrow {
class Schema;
}

namespace freshet::commands {

// What the lake knows of a flow.
struct KnownOfFlow {
  IngestJob job;  // With its lookups' columns.
  InputSchemas schemas;
};

Result<KnownOfFlow> known_of(const lake::Lake& lake, const Flow& flow, const lake::FlowTable& table);

// The columns that the flow's next commit would have. Empty if only records can show them, as for an aggregate.
Result<Schema> columns_made_by(const Flow& flow, const KnownOfFlow& known);

// Binds a flow's steps to the types that are known of its source, reading no data. Returns warnings.
Result<std::vector<Error>> check_flow(const Flow& flow, const IngestJob& job, const InputSchemas& known);

// A lookup that is still empty has no columns, so warnings of unknown names would be wrong for such a job.
bool joins_empty_lookup(const IngestJob& job);

// Fails unless the flow's `partition_by` fits rows with these columns.
Result<void> check_partitioning(const Flow& flow, const arrow::Schema& output);

// Warnings of fixed shards that do not divide the source's partitions, if those are known, or an input's shards.
std::vector<Error> check_shards(const Project& project, const Flow& flow, int partitions);

// Refuses flows whose SQL does not bind.
Result<void> check_flows(const Project& project);

}  // namespace freshet::commands
