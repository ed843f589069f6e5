#include "commands/workspace/flow_check.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "codec/records/typed_rows.h"
#include "connectors/flow/upstream.h"
#include "model/definition/graph.h"
#include "sql/aggregate.h"
#include "sql/view.h"
#include "table/evolution.h"
#include "table/hudi/schema.h"
#include "table/iceberg/metadata.h"
#include "table/iceberg/partitioning.h"
#include "worker/aggregate/load.h"
#include "worker/ingest/pipeline.h"
#include "worker/route/router.h"

namespace freshet::commands {
namespace {

template <class Kind>
bool has_step(const Flow& flow) {
  return std::ranges::any_of(flow.transform, [](const Step& step) { return std::holds_alternative<Kind>(step); });
}

Result<std::vector<Error>> check_family(const Family& family, const IngestJob& job, const InputSchemas& known) {
  if (family.route) {
    TRY_ASSIGN(const auto router, worker::Router::open(job, known, {}));
    TRY(router->route({}));
  }
  std::vector<Error> warnings;
  warnings.reserve(family.refusals.size());
  for (const std::string& refusal : family.refusals) warnings.push_back({.message = refusal});
  return warnings;
}

Result<std::vector<Error>> bind_steps(const Flow& flow, const IngestJob& job, const InputSchemas& known) {
  if (flow.family) return check_family(*flow.family, job, known);
  if (flow.view) TRY(sql::check_view(flow.view->query));
  worker::Pipeline pipeline(job, known, {}, storage::local_store());
  TRY_ASSIGN(codec::Decoded none, pipeline.decode({}));
  TRY_ASSIGN(const auto shaped, pipeline.shape(std::move(none)));

  codec::BatchPtr output = shaped.rows.batch;
  if (flow.aggregation) {
    TRY_ASSIGN(const auto aggregate, sql::Aggregate::open(*flow.aggregation));
    auto result = worker::try_aggregate(*aggregate, *output);
    // What is done with a value that has no type yet cannot be judged.
    if (!result && (pipeline.warnings().empty() || result.error().code == sql::kUngroupedCode)) TRY(result);
    output = result.value_or(output);
  }
  const bool declared = flow.joins.empty() && !flow.keeps_history() && !flow.decoding.admits_new_columns();
  if (declared && !has_step<ParseJsonStep>(flow)) TRY(check_partitioning(flow, *output->schema()));
  // Before the first record, every name is one that no record has had.
  std::vector<Error> warnings = known.source.empty() ? std::vector<Error>{} : pipeline.warnings();
  if (joins_empty_lookup(job)) warnings.clear();
  if (flow.mirrors.contains(TableFormat::hudi)) {
    std::vector<std::string> unseen;
    table::hudi::readable_part(codec::from_arrow(*output->schema()).value_or(Schema{}), unseen);
    for (std::string& message : unseen) warnings.push_back({.message = std::move(message)});
  }
  if ((has_step<MaskStep>(flow) || has_step<DropStep>(flow)) && flow.payload_limit != 0 &&
      (!flow.source.abilities.is_database || flow.on_invalid == OnInvalid::quarantine || !flow.validate.empty())) {
    warnings.push_back({.message = "quarantined payloads are not masked: they keep what `mask` and `drop` remove; "
                                   "`quarantine: {payload: none}` keeps nothing of them"});
  }
  return warnings;
}

}  // namespace

bool joins_empty_lookup(const IngestJob& job) {
  return std::ranges::any_of(job.joins, [](const ViewedJoin& each) { return each.view.columns.empty(); });
}

Result<void> check_partitioning(const Flow& flow, const arrow::Schema& output) {
  TRY_ASSIGN(Schema columns, codec::from_arrow(output));
  for (const Field& own :
       Schema{{std::string(kCommitColumn), Kind::int64}, {std::string(kTimeColumn), Kind::timestamptz}}) {
    if (find_field(columns, own.name) == nullptr) columns.push_back(own);
  }
  const auto table = table::evolve({}, 0, columns);
  if (table) TRY(iceberg::spec_for(flow.partition_by, table->schema, {}));
  return {};
}

Result<KnownOfFlow> known_of(const lake::Lake& lake, const Flow& flow, const lake::FlowTable& table) {
  KnownOfFlow known;
  TRY_ASSIGN(known.job, connectors::current_ingest_job(lake, flow, table.side_folder, {}));
  TRY_ASSIGN(known.schemas, lake::load_input_schemas(lake, table));
  if (flow.source.format.container == Format::Container::table && !flow.view && !flow.source.abilities.is_database) {
    TRY_ASSIGN(const Schema columns, connectors::input_columns(lake, flow.source));
    known.schemas.source = codec::learned_from(columns, flow.decoding);
  }
  return known;
}

Result<Schema> columns_made_by(const Flow& flow, const KnownOfFlow& known) {
  if (flow.family || flow.view || flow.aggregation || flow.source.abilities.is_database) return Schema{};
  worker::Pipeline pipeline(known.job, known.schemas, {}, storage::local_store());
  TRY_ASSIGN(codec::Decoded none, pipeline.decode({}));
  TRY_ASSIGN(const auto shaped, pipeline.shape(std::move(none)));
  TRY_ASSIGN(Schema columns, codec::from_arrow(*shaped.rows.batch->schema()));
  std::erase_if(columns, [](const Field& field) {
    return same_name(field.name, kCommitColumn) || same_name(field.name, kTimeColumn);
  });
  return columns;
}

Result<std::vector<Error>> check_flow(const Flow& flow, const IngestJob& job, const InputSchemas& known) {
  const std::string name = text("flow '{}'", flow.name);
  TRY_ASSIGN(auto warnings, within(name, bind_steps(flow, job, known)));
  for (Error& warning : warnings) warning.message = text("{}: {}", name, warning.message);
  return warnings;
}

std::vector<Error> check_shards(const Project& project, const Flow& flow, int partitions) {
  std::vector<Error> warnings;
  const auto check = [&](int count, const std::string& what) {
    if (!flow.shards || count % *flow.shards == 0) return;
    warnings.push_back(
        {.message = text("flow '{}': its {} shards do not divide the {} {}; those that fit are {}, or `auto`",
                         flow.name, *flow.shards, count, what, shards_that_fit(count))});
  };
  check(partitions, "partitions of its source");
  for (const FlowInput& input : flow.source.inputs) {
    if (input.route) continue;
    check(std::ranges::find(project.flows, input.flow, &Flow::name)->shards.value_or(0),
          text("shards of '{}'", input.flow));
  }
  return warnings;
}

Result<void> check_flows(const Project& project) {
  // The samples stand for all members.
  for (const Flow& flow : project.flows) {
    if (flow.member_of.empty()) TRY(check_flow(flow, ingest_job_of(flow), {}));
  }
  for (const Flow& flow : project.sample_members) TRY(check_flow(flow, ingest_job_of(flow), {}));
  return {};
}

}  // namespace freshet::commands
