// What a flow needs to know of the flows that it reads, and of the lookups that it joins.
#pragma once

#include <optional>
#include <vector>

#include "lake/flow_table.h"
#include "lake/lake.h"
#include "model/messages/ingest_job.h"
#include "model/stored/checkpoint.h"

namespace freshet::connectors {

// Gives `view` the lookup as it is now, and returns the stream time of its last commit, if it has one.
Result<std::optional<Time>> view_lookup(const lake::Lake& lake, const TableName& name, LookupView& view);

// Gives `join` the lookup or table that it matches rows in, as that is now.
Result<void> view_joined(const lake::Lake& lake, ViewedJoin& join);

// The flow's job for workers, with each lookup as it is now. The side folder and the ledger are the flow's own.
Result<IngestJob> current_ingest_job(const lake::Lake& lake, const Flow& flow, const std::string& side_folder,
                                     const LedgerState& ledger);

// Whether the input has rows beyond a reader's position, or has been changed under it.
bool has_unread(const Checkpoint& input, const TableName& table, const Position& position);

// The input's last commit that a reader at this position has come to. Unset if it has read all, or does not read
// appended rows.
std::optional<std::int64_t> commit_reached(const Checkpoint& input, const TableName& table, const Position& position);

// The commit of the input up to which a reader at this position needs no change set any more.
std::int64_t changes_read(const TableName& input, std::int64_t generation, const Position& position);

// Loads an input's table, and fails if that has lost `_commit` or `_time`.
Result<lake::FlowTable> load_input(const lake::Lake& lake, const FlowInput& input);
// An input's columns, without those that Freshet added.
Schema visible_columns(const lake::FlowTable& input);
// See TableRange::change_column.
std::string change_column_of(const SourceDefinition& source);
Result<void> add_change_column(Schema& united, const std::string& name);

// Adds an input's columns to those of the inputs before it.
Result<void> unite_columns(Schema& united, const lake::FlowTable& input);

// The columns of the inputs' tables, as a flow that reads them sees them.
Result<Schema> input_columns(const lake::Lake& lake, const SourceDefinition& source);

}  // namespace freshet::connectors
