#include "codec/cdc/position.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "base/units.h"

namespace freshet::codec::cdc {
namespace {

// Comes before the time in a position. It sorts after digits and before the other marks, so that adding a time does not
// change the order of two positions.
constexpr std::string_view kTimeMark = "/@";
constexpr std::size_t kTimeDigits = 13;
constexpr std::string_view kReadMark = "/read";
constexpr std::string_view kFirstTransactionMark = "/first";

// A transaction that was open during the snapshot has changes from before the snapshot's LSN. So a change counts as
// no earlier than the commit before its own, which `sequence` has: ["LAST COMMIT", "LSN"]. The first transaction after
// a snapshot has no such commit, and is marked instead.
std::string postgres_position(const Datum& source, bool is_read) {
  const auto sequence = from_json(source["sequence"].value).value_or(Datum{}).items;
  auto lsn = parse_number<std::uint64_t>(source["lsn"].value);
  if (!lsn && sequence.size() == 2) lsn = parse_number<std::uint64_t>(sequence[1].value);
  if (!lsn) return "";
  const std::uint64_t last_commit = sequence.empty() ? 0 : parse_number<std::uint64_t>(sequence[0].value).value_or(0);
  const bool is_first = !sequence.empty() && last_commit == 0;
  const std::string_view mark = is_read ? kReadMark : is_first ? kFirstTransactionMark : "";
  return text("{:016X}/{:016X}{}", std::max(last_commit, *lsn), *lsn, mark);
}

// The number of "binlog.000012", and the event's offset in that. `row` is left out: with
// binlog_transaction_compression, all of a transaction's events have one `pos`, and `row` starts again in each. At
// equal positions the later record wins.
std::string mysql_position(const Datum& source) {
  const std::string& file = source["file"].value;
  const auto number = parse_number<std::uint32_t>(file.substr(file.rfind('.') + 1));
  const auto offset = parse_number<std::uint64_t>(source["pos"].value);
  if (!number || offset.value_or(0) == 0) return "";
  return text("{:010}/{:012}", *number, *offset);
}

struct SourceTime {
  Duration time;
  std::string_view server;  // Empty for PostgreSQL.
  bool is_read = false;
};

// By how much two times may contradict their positions within one log. PostgreSQL's time is the commit's, or in a
// snapshot the connector's. MySQL's is when the statement began, which may be long before it is logged. Its snapshots
// have the server id 0, and a time that may be off by the server's time zone.
Duration leeway_between(const SourceTime& one, const SourceTime& other) {
  if (one.server == "0" || other.server == "0") return std::chrono::days(1);
  if (!one.server.empty() && one.server == other.server) return std::chrono::hours(1);
  return one.is_read || other.is_read ? std::chrono::minutes(1) : std::chrono::seconds(1);
}

std::optional<SourceTime> source_time_of(std::string_view position) {
  const std::size_t mark = position.rfind(kTimeMark);
  if (mark == std::string_view::npos) return std::nullopt;
  const bool is_read = position.contains(kReadMark);
  position.remove_prefix(mark + kTimeMark.size());
  const auto millis = parse_number<std::int64_t>(position.substr(0, kTimeDigits));
  if (!millis) return std::nullopt;
  position.remove_prefix(std::min(position.size(), kTimeDigits + 1));
  return SourceTime{Duration(*millis), position.substr(0, position.find_first_not_of("0123456789")), is_read};
}

}  // namespace

std::string position_in(const Datum& source, bool is_read) {
  const bool is_mysql = !source["file"].is_null();
  std::string position = is_mysql ? mysql_position(source) : postgres_position(source, is_read);
  const auto millis = parse_number<std::uint64_t>(source["ts_ms"].value);
  if (position.empty() || !millis) return position;
  position += text("{}{:013}", kTimeMark, *millis);
  if (is_mysql) position += text("/{}", parse_number<std::uint64_t>(source["server_id"].value).value_or(0));
  return position;
}

bool follows_snapshot(std::string_view position, std::string_view earlier) {
  return position.contains(kFirstTransactionMark) && earlier.contains(kReadMark);
}

bool is_repeat(std::string_view position, std::string_view earlier) {
  if (position >= earlier || follows_snapshot(position, earlier)) return false;
  const auto own = source_time_of(position);
  const auto other = source_time_of(earlier);
  // Rows that earlier releases wrote have no time.
  return !own || (other && own->time <= other->time);
}

bool are_in_different_logs(std::string_view one, std::string_view other) {
  const auto lower = source_time_of(std::min(one, other));
  const auto higher = source_time_of(std::max(one, other));
  return lower && higher && lower->time - higher->time > leeway_between(*lower, *higher);
}

bool precedes(std::string_view one, std::string_view other) {
  return are_in_different_logs(one, other) ? one > other : one < other;
}

}  // namespace freshet::codec::cdc
