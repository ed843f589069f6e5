#include "model/messages/ingest_job.h"

#include "model/definition/flow.h"

namespace freshet {

std::string copy_name_of(const Join& join) {
  return text("{} {}", join.name, join.kind != JoinKind::flow ? "once" : join.as_of.empty() ? "current" : "as_of");
}

IngestJob ingest_job_of(const Flow& flow) {
  IngestJob job{.flow = flow.name,
                .source = static_cast<const ReadSettings&>(flow.source),
                .decoding = flow.decoding,
                .transform = flow.transform,
                .validate = flow.validate,
                .on_invalid = flow.on_invalid,
                .payload_limit = flow.payload_limit,
                .merging = flow.following ? flow.following->records : flow.merging,
                .aggregation = flow.aggregation,
                .view = flow.view,
                .following = flow.following,
                .ledger = {.cache_folder = flow.merging.cache_folder + ".ledger"}};
  if (flow.family) {
    job.route = flow.family->route;
    job.member_rules = flow.family->rules;
    job.fills_log = flow.family->has_log;
  }
  job.joins.reserve(flow.joins.size());
  for (const Join& each : flow.joins) {
    job.joins.push_back({.name = each.name,
                         .lookup = each.lookup,
                         .table = each.table,
                         .columns = each.columns,
                         .wait = each.wait,
                         .is_inner = each.is_inner,
                         .place = each.place,
                         .view = {each.aggregation},
                         .kind = each.kind,
                         .as_of = each.as_of,
                         .key = each.aggregation.key});
  }
  return job;
}

}  // namespace freshet
