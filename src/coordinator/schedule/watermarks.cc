#include "coordinator/schedule/watermarks.h"

#include <algorithm>
#include <set>
#include <utility>

#include "connectors/flow/log.h"
#include "connectors/flow/upstream.h"
#include "connectors/source.h"
#include "model/messages/ranges.h"

namespace freshet::coordinator {

void Watermarks::define(const std::vector<Flow>& flows) {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, Node> nodes;
  for (const Flow& flow : flows) {
    const auto former = nodes_.find(flow.name);
    const bool stays = former != nodes_.end() && former->second.table == flow.table;
    Node& node = nodes[flow.name] = stays ? former->second : Node{flow.table};
    node.reads_flows = flow.source.reads_flows();
    node.upstream = node.readers = {};
    node.members.clear();
    node.log = flow.has_log() ? std::optional(node.log.value_or(Log{})) : std::nullopt;
    for (const FlowInput& input : flow.source.inputs)
      node.upstream.push_back({.flow = input.flow, .reads_changes = input.has_key && !flow.view, .route = input.route});
    for (const Join& each : flow.joins)
      node.upstream.push_back(
          {each.lookup, each.wait, each.kind, copy_name_of(each), each.kind != JoinKind::aggregate});
  }
  for (const auto& [name, node] : nodes) {
    for (const Edge& edge : node.upstream) {
      nodes.at(edge.flow).readers.emplace_back(edge).flow = name;
      if (edge.route) nodes.at(edge.flow).members[*edge.route] = name;
    }
  }
  nodes_ = std::move(nodes);
}

std::map<std::string, TableName> Watermarks::unknown_around(const std::string& flow, Reach reach) const {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, TableName> tables;
  if (!nodes_.contains(flow)) return tables;
  std::set<std::string> seen{flow};
  for (std::vector<std::string> to_visit{flow}; !to_visit.empty();) {
    const auto& [name, node] = *nodes_.find(to_visit.back());
    to_visit.pop_back();
    if (node.is_unknown()) tables[name] = node.table;
    const auto visit = [&](const Edge& edge) {
      if (seen.insert(edge.flow).second) to_visit.push_back(edge.flow);
    };
    std::ranges::for_each(node.upstream, visit);
    if (reach == Reach::connected) std::ranges::for_each(node.readers, visit);
  }
  return tables;
}

bool Watermarks::is_untried(const std::string& flow) const {
  const std::scoped_lock lock(mutex_);
  const auto found = nodes_.find(flow);
  return found != nodes_.end() && found->second.is_unknown() && !found->second.was_tried;
}

void Watermarks::mark_tried(const std::string& flow) {
  const std::scoped_lock lock(mutex_);
  if (nodes_.contains(flow)) nodes_.at(flow).was_tried = true;
}

bool Watermarks::knows_readers_of(const std::string& flow) const {
  const std::scoped_lock lock(mutex_);
  return !nodes_.contains(flow) || std::ranges::all_of(nodes_.at(flow).readers, [&](const Edge& edge) {
    const Node& reader = nodes_.at(edge.flow);
    return reader.checkpoint || reader.was_tried;
  });
}

void Watermarks::note(const std::string& flow, const lake::FlowTable& table) {
  const std::scoped_lock lock(mutex_);
  const auto found = nodes_.find(flow);
  if (found == nodes_.end() || found->second.table != table.name) return;
  Node& node = found->second;
  // Another thread may have loaded the table before the flow's own last commit.
  if (node.checkpoint && node.checkpoint->commit > table.last_commit) return;
  if (!node.checkpoint || node.checkpoint->generation != table.generation) {
    // Its last slice may have been committed only in part.
    const auto through = connectors::summarize(table.checkpoint.position).stream_time;
    node.reached = through ? *through - Duration(1) : Time();
  }
  node.is_copying = node.reads_flows && connectors::summarize(table.checkpoint.position).is_copying;
  node.checkpoint = table.checkpoint;
  node.checkpoint->commit = table.last_commit;
  node.checkpoint->generation = table.generation;
  if (!node.upstream.empty() || !node.readers.empty()) promised_ = std::max(promised_, table.last_stream_time);
}

void Watermarks::note_log(const std::string& flow, const lake::FlowTable& table,
                          std::map<std::string, RowLimit> newest) {
  const std::scoped_lock lock(mutex_);
  if (!nodes_.contains(flow)) return;
  std::optional<Log>& log = nodes_.at(flow).log;
  if (log && log->commit < table.last_commit) log = {table.last_commit, table.generation, std::move(newest)};
}

bool Watermarks::lacks_log(const std::string& flow, std::int64_t commit) const {
  const std::scoped_lock lock(mutex_);
  if (!nodes_.contains(flow)) return false;
  const std::optional<Log>& log = nodes_.at(flow).log;
  return log && log->commit < commit;
}

void Watermarks::forget(const std::string& flow) {
  const std::scoped_lock lock(mutex_);
  if (!nodes_.contains(flow)) return;
  Node& node = nodes_.at(flow);
  node.checkpoint.reset();
  if (node.log) node.log = Log{};
}

Time Watermarks::begin(const std::vector<std::string>& flows) {
  const std::scoped_lock lock(mutex_);
  const Time trigger = std::max(clock_.now(), promised_ + Duration(1));
  for (const std::string& flow : flows) {
    if (nodes_.contains(flow) && !nodes_.at(flow).held_since) nodes_.at(flow).held_since = trigger;
  }
  return trigger;
}

void Watermarks::hold(const std::string& flow, std::optional<Time> since) {
  const std::scoped_lock lock(mutex_);
  if (nodes_.contains(flow)) nodes_.at(flow).held_since = since;
}

void Watermarks::reached(const std::string& flow, Time time) {
  const std::scoped_lock lock(mutex_);
  if (nodes_.contains(flow)) nodes_.at(flow).reached = std::max(nodes_.at(flow).reached, time);
}

bool Watermarks::note_synced(const std::string& flow) {
  const std::scoped_lock lock(mutex_);
  const auto found = nodes_.find(flow);
  if (found == nodes_.end() || found->second.reads_flows) return false;
  return !std::exchange(found->second.has_first_slice, true) && !found->second.readers.empty();
}

Time Watermarks::limit_of(const std::string& flow) {
  const std::scoped_lock lock(mutex_);
  Memo memo;
  return nodes_.contains(flow) ? limit(nodes_.at(flow), memo) : Time();
}

bool Watermarks::is_ready(const std::string& flow, Duration step) {
  const std::scoped_lock lock(mutex_);
  if (!nodes_.contains(flow)) return true;
  const Node& node = nodes_.at(flow);
  Memo memo;
  const Time until = limit(node, memo);
  return std::ranges::any_of(unread(node), [&](Time newest) {
    return newest <= until || (node.reached != Time() && node.reached + step <= until);
  });
}

RowLimit Watermarks::needed_after(const std::string& flow) {
  const std::scoped_lock lock(mutex_);
  RowLimit needed = kAfterAllRows;
  if (!nodes_.contains(flow)) return needed;
  const Node& node = nodes_.at(flow);
  Memo memo;
  for (const Edge& edge : node.readers) {
    const Node& reader = nodes_.at(edge.flow);
    needed.time = std::min(needed.time, watermark(reader, memo) + edge.wait);
    if (edge.join || edge.route || !node.checkpoint) continue;
    if (const auto commit = connectors::commit_reached(*node.checkpoint, node.table, position_on(reader, edge)))
      needed.commit = std::min(needed.commit, *commit);
  }
  return needed;
}

std::vector<Position> Watermarks::reader_positions(const std::string& flow) const {
  const std::scoped_lock lock(mutex_);
  if (!nodes_.contains(flow)) return std::vector<Position>(1);
  std::vector<Position> positions;
  for (const Edge& reader : nodes_.at(flow).readers) {
    if (reader.reads_changes) positions.push_back(position_on(nodes_.at(reader.flow), reader));
  }
  return positions;
}

Position Watermarks::member_position(const std::string& family, const std::string& value) const {
  const std::scoped_lock lock(mutex_);
  if (!nodes_.contains(family) || !nodes_.at(family).members.contains(value)) return {};
  return position_on(nodes_.at(nodes_.at(family).members.at(value)), {});
}

bool Watermarks::is_copying(const std::string& flow) const {
  const std::scoped_lock lock(mutex_);
  return nodes_.contains(flow) && nodes_.at(flow).is_copying;
}

std::optional<Time> Watermarks::unread_in(const Log& log, const Node& member, const std::string& value) {
  if (!log.commit) return Time();
  const auto newest = log.newest.find(value);
  if (newest == log.newest.end() || connectors::has_read(position_on(member, {}), log.generation, newest->second))
    return std::nullopt;
  return newest->second.time;
}

Position Watermarks::position_on(const Node& reader, const Edge& edge) {
  if (!reader.checkpoint) return {};
  if (!edge.join) return reader.checkpoint->position;
  const std::vector<JoinCopy>& copies = reader.checkpoint->ledger.copies;
  const auto copy = std::ranges::find(copies, edge.copy_name, &JoinCopy::join);
  return copy != copies.end() ? copy->position : Position();
}

std::vector<std::string> Watermarks::downstream_of(const std::string& flow) const {
  const std::scoped_lock lock(mutex_);
  if (!nodes_.contains(flow)) return {};
  std::vector<std::string> found{flow};
  std::set<std::string> seen;
  for (std::size_t next = 0; next < found.size(); ++next) {
    const Node& node = nodes_.at(found[next]);
    for (const Edge& reader : node.readers) {
      const bool is_idle = reader.route && node.log && node.log->commit && !node.log->newest.contains(*reader.route);
      if (const Node& other = nodes_.at(reader.flow); is_idle && other.readers.empty() && !other.is_copying) continue;
      if (seen.insert(reader.flow).second) found.push_back(reader.flow);
    }
  }
  found.erase(found.begin());
  return found;
}

Time Watermarks::watermark(const Node& node, Memo& memo) {
  if (!node.reads_flows) {
    if (node.held_since) return *node.held_since - Duration(1);
    return promised_ = std::max(promised_, clock_.now());
  }
  if (!memo.contains(&node)) {
    const Time time = node.checkpoint && unread(node).empty() ? limit(node, memo) : Time();
    memo[&node] = std::max(time, node.reached);
  }
  return memo.at(&node);
}

Time Watermarks::limit(const Node& node, Memo& memo) {
  Time least = Time::max();
  for (const Edge& edge : node.upstream) {
    Node& other = nodes_.at(edge.flow);
    // A lookup's first slice is true for all earlier time, so no row can be matched before it is there.
    if (edge.join && edge.join != JoinKind::flow && !has_first_slice(other, memo)) return {};
    // Until its copy is exact, a database's table may show half of a transaction.
    if (other.is_copying && edge.join != JoinKind::lookup) return {};
    least = std::min(least, watermark(other, memo) - edge.wait);
  }
  return least;
}

bool Watermarks::has_first_slice(Node& node, Memo& memo) {
  if (node.has_first_slice || !node.checkpoint) return node.has_first_slice;
  const Checkpoint& checkpoint = *node.checkpoint;
  if (checkpoint.totals.read > 0 &&
      watermark(node, memo) >= checkpoint.aggregate.first_slice.value_or(checkpoint.stream_time))
    return node.has_first_slice = true;
  return node.reads_flows && unread(node).empty() && std::ranges::all_of(node.upstream, [&](const Edge& edge) {
           return has_first_slice(nodes_.at(edge.flow), memo);
         });
}

std::vector<Time> Watermarks::unread(const Node& node) const {
  std::vector<Time> newest;
  for (const Edge& edge : node.upstream) {
    const Node& input = nodes_.at(edge.flow);
    // Until the flow has had a record, a change of a match changes nothing.
    if (edge.join && (edge.join != JoinKind::flow || !node.checkpoint || node.checkpoint->totals.read == 0)) continue;
    if (!input.checkpoint || !node.checkpoint) {
      newest.emplace_back();
    } else if (edge.route && input.log && !node.is_copying) {
      if (const auto time = unread_in(*input.log, node, *edge.route)) newest.push_back(*time);
    } else if ((node.is_copying && edge.route) ||
               connectors::has_unread(*input.checkpoint, input.table, position_on(node, edge))) {
      // Even a commit without records for a member may make its copy exact.
      newest.push_back(input.checkpoint->stream_time);
    }
  }
  return newest;
}

}  // namespace freshet::coordinator
