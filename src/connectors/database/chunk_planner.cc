#include "connectors/database/chunk_planner.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/hindrance.h"
#include "codec/bytes/checksum.h"
#include "connectors/shared.h"

namespace freshet::connectors {

struct SharedSession {
  std::mutex mutex;  // Lets one question at a time use the connection.
  std::unique_ptr<TableSession> session;
};

namespace {

// In bytes of the database's own storage. A chunk's query holds a snapshot and a lock for as long as it takes.
constexpr Bytes kLargestChunk = 64 * kMiB;
constexpr std::chrono::seconds kLongestWaitForWriters{5};

std::shared_ptr<SharedSession> session_for(const Connection& connection) {
  static SharedByKey<Connection, SharedSession> sessions;
  return sessions.get(connection, [] { return std::make_shared<SharedSession>(); });
}

}  // namespace

ChunkPlanner::ChunkPlanner(const DatabaseKind& kind, const ReadSettings& source, SourceTable table)
    : kind_(kind), source_(source), table_(std::move(table)), shared_(session_for(source.connection)) {}

auto ChunkPlanner::ask(const auto& question) {
  const std::scoped_lock lock(shared_->mutex);
  auto answer = [&]() -> decltype(question(*shared_->session)) {
    if (!shared_->session) {
      TRY_ASSIGN(shared_->session, kind_.open_session(source_));
    }
    return question(*shared_->session);
  }();
  if (!answer) shared_->session.reset();
  take_unknown_as_transient(answer);
  return answer;
}

Result<void> ChunkPlanner::await_writers(const std::string& at, Clock& clock, const std::stop_token& stop) {
  const auto find = [&] { return ask([&](TableSession& session) { return session.unseen_writers(table_, at); }); };
  TRY_ASSIGN(std::vector<std::string> awaited, find());
  for (const Time deadline = clock.now() + kLongestWaitForWriters; !awaited.empty();) {
    if (clock.now() >= deadline)
      return held_by_transaction(
          text("the copy of {} waits for an open transaction to end: {}", table_.name(), awaited.front()));
    if (!clock.sleep(Duration(50), stop)) return cancelled();
    TRY_ASSIGN(const std::vector<std::string> open, find());
    std::erase_if(awaited, [&](const std::string& each) { return !std::ranges::contains(open, each); });
  }
  return {};
}

Result<std::string> ChunkPlanner::survey() {
  TRY_ASSIGN(parts_, ask([&](TableSession& session) { return session.parts_of(table_); }));
  std::string storage;
  for (const CopyPart& part : parts_) storage += part.storage + " ";
  return text("{:08x}", codec::checksum(storage));
}

Bytes ChunkPlanner::size() const { return left_after({}); }

Bytes ChunkPlanner::left_after(const TableCopy& copy) const {
  Bytes left = 0;
  for (std::size_t part = copy.part; part < parts_.size(); ++part)
    left += std::max<Bytes>(0, parts_[part].size - (part == copy.part ? copy.done_in_part : 0));
  return left;
}

Result<std::vector<std::vector<Chunk>>> ChunkPlanner::plan(const PlanLimits& limits, TableCopy& copy) {
  if (table_.key.empty() || parts_.empty()) {
    copy.part = parts_.size();
    return std::vector<std::vector<Chunk>>{{Chunk{}}};
  }
  const Bytes wanted = std::min(limits.max_size, left_after(copy));
  const int count = std::min(limits.shards_for(wanted), source_.options.as<DatabaseOptions>().copy_connections);
  // A size that is only an estimate may be far too low.
  const Bytes share = std::max((wanted / count) + 1, std::min(limits.max_size, 4 * kMiB));
  std::vector<std::vector<Chunk>> shards;
  for (Bytes dealt = 0; !is_at_end(copy) && dealt < limits.max_size;) {
    if (dealt >= share * std::ssize(shards) && std::ssize(shards) < count) shards.emplace_back();
    const CopyPart& part = parts_[copy.part];
    const Bytes size = std::min(share, kLargestChunk);
    TRY_ASSIGN(std::string end,
               ask([&](TableSession& session) { return session.end_of_chunk(table_, part, copy.cursor, size); }));
    shards.back().push_back({part.name, part.storage, copy.cursor, end});
    dealt += end.empty() ? std::clamp<Bytes>(part.size - copy.done_in_part, 0, size) : size;
    copy.done_in_part = end.empty() ? 0 : copy.done_in_part + size;
    copy.part += end.empty() ? 1 : 0;
    copy.cursor = std::move(end);
  }
  return shards;
}

Result<std::string> ChunkPlanner::log_position() {
  return ask([](TableSession& session) { return session.log_position(); });
}

}  // namespace freshet::connectors
