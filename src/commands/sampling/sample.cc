#include "commands/sampling/sample.h"

#include <algorithm>
#include <cstddef>

#include "base/damage.h"
#include "connectors/source.h"
#include "worker/route/router.h"
#include "worker/task.h"

namespace freshet::commands {
namespace {

Result<std::vector<Range>> first_ranges(const Workspace& workspace, Flow flow, Bytes size) {
  constexpr Bytes kUsualRecordSize = 256;
  connectors::rewind(flow.source, connectors::Rewind::to_earliest);
  const auto source = connectors::make_source(workspace.lake, flow);
  const auto looked = source->look({}, "", {});
  // A flow waits for its source to appear, but a sample does not.
  if (!looked && is_missing(looked.error())) return not_found("{}", looked.error().message);
  TRY(looked);
  TRY_ASSIGN(connectors::Plan plan, source->plan({size, 1, 1, kUsualRecordSize}));
  return plan.shards.empty() ? std::vector<Range>{} : std::move(plan.shards[0]);
}

}  // namespace

Result<std::unique_ptr<Sample>> Sample::open(const Workspace& workspace, const Flow& flow, const IngestJob& job,
                                             Bytes size) {
  constexpr int kMoreForAMember = 16;
  const bool is_routed = flow.source.is_log && !flow.source.abilities.is_database;
  TRY_ASSIGN(const Flow* reading, is_routed ? config::find_flow(workspace.project, flow.member_of) : &flow);
  auto sample = std::make_unique<Sample>();
  sample->job_ = is_routed ? ingest_job_of(*reading) : job;
  TRY_ASSIGN(sample->ranges_, first_ranges(workspace, *reading, is_routed ? kMoreForAMember * size : size));
  TRY_ASSIGN(sample->reader_,
             worker::open_records(sample->job_, sample->ranges_, workspace.lake.store, [] { return true; }));
  if (is_routed) {
    TRY_ASSIGN(sample->reader_,
               worker::records_of_route(std::move(sample->reader_), sample->job_,
                                        flow.source.inputs.front().route.value(), workspace.lake.clock.now()));
  }
  return sample;
}

Result<const connectors::RawBatch*> Sample::next() {
  for (;;) {
    TRY_ASSIGN(const connectors::RawBatch* raw, reader_->next());
    if (raw != nullptr && raw->records.empty()) continue;
    has_given_any_ |= raw != nullptr;
    if (has_given_any_) return raw;
    for (const RangeOutcome& outcome : reader_->outcomes()) {
      if (outcome.defect) return std::unexpected(*outcome.defect);
    }
    return invalid("the source has no records yet");
  }
}

connectors::RawBatch records_to_try(connectors::RawBatch batch) {
  constexpr std::size_t kTriedRecords = 1000;
  batch.records.resize(std::min(batch.records.size(), kTriedRecords));
  std::erase_if(batch.tombstones, [](std::size_t record) { return record >= kTriedRecords; });
  return batch;
}

Result<const Flow*> flow_to_sample(const Project& project, const Flow& flow) {
  if (!flow.family || flow.family->route) return &flow;
  const std::vector<std::string>& members = flow.family.value().members;
  if (members.empty()) return invalid("the family has no member yet; `freshet sync {}` looks for them", flow.name);
  return config::find_flow(project, members.front());
}

}  // namespace freshet::commands
