#include "connectors/flow/log.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "connectors/flow/types.h"
#include "model/schema/family_log.h"
#include "table/iceberg/snapshot.h"
#include "table/live_files.h"

namespace freshet::connectors {

std::map<std::string, RowLimit> LogContents::newest() const {
  std::map<std::string, RowLimit> limits;
  for (const LogFile& each : files) limits[schemas.routes.at(each.route)] = each.written_at;
  return limits;
}

Result<LogContents> read_log(const lake::Lake& lake, const lake::FlowTable& log) {
  LogContents contents;
  TRY_ASSIGN(contents.schemas, lake::load_input_schemas(lake, log));
  contents.schemas.dropped_records.resize(contents.schemas.routes.size());
  TRY_ASSIGN(const table::LiveFiles live,
             within(log.name.full(), table::live_files(lake.store, log.metadata.current_snapshot())));
  std::map<std::pair<std::int64_t, std::int64_t>, LogFile> in_order;
  for (const LiveFile& file : live.files) {
    const auto bounds = [&](std::string_view name) {
      const Field* column = find_field(log.columns.schema, name);
      return (column != nullptr ? iceberg::integer_bounds(file.data, column->id) : std::nullopt)
          .value_or(std::pair(0, -1));
    };
    const auto [commit, last_commit] = bounds(kCommitColumn);
    const auto [route, last_route] = bounds(kRouteColumn);
    const LogFile each{table::without_statistics(file),
                       static_cast<std::size_t>(route),
                       {commit, from_micros(bounds(kTimeColumn).first)}};
    if (commit != last_commit || route != last_route || each.route >= contents.schemas.routes.size() ||
        !in_order.try_emplace({commit, bounds(kPlaceColumn).first}, each).second) {
      return invalid(
          "another engine has rewritten {}, which is a family's log; keep it out of the namespace {}, and reset the "
          "family",
          log.name.full(), log.name.space);
    }
  }
  contents.files.append_range(in_order | std::views::values);
  return contents;
}

bool has_read(const Position& position, std::int64_t generation, const RowLimit& limit) {
  const auto read = readable(position);
  if (!read || read->inputs.size() != 1) return false;
  const InputPosition& own = read->inputs.front();
  return own.generation == generation && limit.commit <= own.commit && limit.time <= read->through;
}

}  // namespace freshet::connectors
