// The first stage of a database's family: puts the changes that were captured into the log.
#include <algorithm>

#include "model/schema/family_log.h"
#include "worker/route/log_writer.h"
#include "worker/task.h"

namespace freshet::worker {
namespace {

// The route of each member. A new table is like a new column: the task writes nothing, and reports it.
Result<std::vector<int>> learn_tables(const MemberRules& rules, const connectors::LogEntries& entries,
                                      InputSchemas& schemas) {
  MemberRegister members(rules, schemas.routes);
  std::vector<int> routes;
  for (const std::string& member : entries.members) {
    // A table whose name another flow has taken since keeps its route, though it has no member.
    const auto known = std::ranges::find(schemas.routes, member);
    TRY_ASSIGN(routes.emplace_back(), known != schemas.routes.end()
                                          ? Result<int>(static_cast<int>(known - schemas.routes.begin()))
                                          : members.admit(member));
  }
  schemas.routes = members.values();
  schemas.tables = entries.tables;
  return routes;
}

}  // namespace

Result<IngestResult> run_landing(const IngestRequest& request, storage::Store& store, connectors::Reader& reader,
                                 const Heartbeat& heartbeat) {
  IngestResult result{.schemas = request.schemas, .output = log_columns()};
  result.wrote = !request.sample && find_field(request.table.schema, kRouteColumn) != nullptr;
  TRY_ASSIGN(const connectors::RawBatch* raw, reader.next());
  std::vector<int> routes;
  if (raw != nullptr) {
    TRY_ASSIGN(routes, learn_tables(request.job.member_rules, *raw->entries, result.schemas));
  }
  result.wrote &= result.schemas == request.schemas;
  if (!result.wrote) return result;

  LogWriter log(store, request);
  while (raw != nullptr) {
    const Counts read = raw->counts();
    result.counts += read;
    for (std::size_t record = 0; record < raw->records.size(); ++record)
      TRY(log.add(routes[raw->entries->member_of_record[record]], raw->records[record], {}));
    if (!heartbeat(read.bytes)) return cancelled();
    TRY_ASSIGN(raw, reader.next());
  }
  result.counts.rows = result.counts.written = result.counts.read;
  TRY_ASSIGN(result.files, log.finish());
  return result;
}

}  // namespace freshet::worker
