// The options of freshet.yaml, each declared once, by section. Connectors declare their own: see connector_options.h.
//
// A `_reader` reads one section by itself. A `settle_` function runs afterwards: it fills in what follows from several
// sections together, and refuses options that contradict each other. Its `node` is the flow as it is written.
#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

#include "codec/records/declared_schema.h"
#include "config/options/connector_options.h"
#include "config/reading/reader.h"
#include "model/definition/project.h"

namespace freshet::config {

// The project's sections.

Reader<Project> project_reader(Context& context);
Reader<std::map<std::string, Connection>> connections_reader(const Context& context);
Reader<std::map<std::string, Cluster>> clusters_reader();
// Refuses a flow whose cluster is unknown, or cannot reach what the flow reads and writes.
Reader<Project> with_checked_clusters(Reader<Project> reader);
// Reads the project's `flows` and its `sample_members`.
Key<Project> flows_key(const Context& context);
Reader<Receiver> receiver_reader(const Context& context);
Reader<Report> report_reader(const Context& context);
Reader<ServerDefinition> server_reader(const Context& context);
Reader<ControlDefinition> control_reader();

// A flow's sections.

// Reads a plain flow, or one member of a family.
Reader<Flow> flow_reader(const Context& context);
// A digest of the keys and values. Line numbers and comments do not change it.
std::string digest_of(const Node& node);
Reader<SourceDefinition> source_reader(const Context& context);
Reader<Step> step_reader();
Reader<ParseRegexStep> parse_regex_reader();
Reader<Validation> validation_reader();
Reader<Maintenance> maintenance_reader();
// `join`, `view`, `aggregate`, and the keys that go with an aggregate.
std::vector<Key<Flow>> pipeline_keys();
// A type's name, or a struct as keys with types.
Reader<Field> type_reader(Typing typing);
Reader<Schema> columns_reader(Typing typing);
Reader<codec::DeclaredSchema> declared_schema_reader(const Context& context);

// The part of a Flow that `to` gives.
struct Target {
  TableName table;
  std::vector<PartitionRule> partition_by;
  std::vector<std::string> sort_by;
  Merging merging;
  std::optional<Retention> retention;
  std::set<TableFormat> mirrors;
  std::vector<std::string> publish_to;
  std::optional<OutsideTarget> outside;
};

// A connector's kind of outside target.
struct TargetKind {
  std::string name;
  Reader<OutsideTarget> reader;
};

// Leaves `outside`, and a `table` that is not written, to settle_outside.
Reader<Target> target_reader(const Context& context);
std::vector<TargetKind> target_kinds(const Context& context);
// The keys of `to` for lookups and outside targets, and `mode`.
std::vector<Key<Target>> outside_keys(const Context& context);
// A table in Freshet's own namespace, named after any text.
TableName own_table(const std::string& written);

// Settling one flow, in the order in which the functions must run.

// Completes `target.outside` and `target.table`.
Result<void> settle_outside(const std::vector<TargetKind>& kinds, const Node& to, const std::string& flow,
                            Target& target);
// Completes `flow.merging` from the source and the steps.
Result<void> settle_merging(const Node& node, const Context& context, Flow& flow);
// Checks the joins, and completes the aggregate.
Result<void> settle_pipeline(const Node& node, Flow& flow);
// Applies `view` and `mode: history`.
Result<void> settle_changes(const Node& node, Flow& flow);

// Settling the flows together.

// Follows the names of inputs and lookups, and refuses a cycle. It calls the next two for each flow.
Result<void> link_flows(std::vector<Flow>& flows);
// Decides whether the flow follows changes, and what its table's key then is.
Result<void> settle_following(Flow& flow);
// Gives a table that only feeds an outside target a retention, so that it does not keep its rows forever.
void limit_own_table(Flow& flow);

// What several sections use.

// At least one name, and none twice.
Reader<std::vector<std::string>> column_names();
Reader<Duration> positive_duration();
// Text without a line break.
Reader<std::string> one_line(const std::string& label);
// A local path, made absolute.
Reader<std::string> path_reader(const Context& context);
Reader<std::string> postgres_url_reader();
// The name of a connection to a catalog.
Reader<std::string> catalog_name_reader(const Context& context);
// Fails with "`OPTION` WHY" at the first of `options` that `node` has.
Result<void> refuse_any(const Node& node, std::initializer_list<const char*> options, std::string_view why);

}  // namespace freshet::config
