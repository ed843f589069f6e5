#include "codec/replication/binlog.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "base/crc32.h"
#include "codec/bytes/compression.h"

namespace freshet::codec::binlog {
namespace {

enum class Event : std::uint8_t {
  query = 2,
  stop = 3,
  rotate = 4,
  integer_variable = 5,
  append_block = 9,
  delete_file = 11,
  random_seed = 13,
  user_variable = 14,
  format = 15,
  xid = 16,
  begin_load = 17,
  execute_load = 18,
  table_map = 19,
  incident = 26,
  heartbeat = 27,
  rows_query = 29,
  write_rows = 30,
  update_rows = 31,
  delete_rows = 32,
  gtid = 33,
  anonymous_gtid = 34,
  previous_gtids = 35,
  transaction_context = 36,
  view_change = 37,
  xa_prepare = 38,
  partial_update_rows = 39,
  packed_transaction = 40,
  second_heartbeat = 41,
};

constexpr std::size_t kHeaderSize = 19;
constexpr std::size_t kChecksumSize = 4;
constexpr std::size_t kMostRememberedTables = 10'000;

Event type_in(std::string_view header) { return static_cast<Event>(header[4]); }
std::uint64_t size_in(std::string_view header) { return WireReader(header.substr(9)).little_endian(4); }
bool is_ignorable(std::string_view header) { return (header[17] & 0x80) != 0; }
bool has_bit(std::string_view bits, std::size_t index) {
  return index / 8 < bits.size() && (bits[index / 8] >> (index % 8) & 1) != 0;
}

std::unexpected<Error> malformed_event() { return invalid("MySQL sent a malformed binlog event"); }

void read_type_details(Column& column, WireReader& in) {
  switch (column.type) {
    case Type::varchar: column.size = in.little_endian(2); break;
    case Type::bit:
      column.size = in.byte();
      column.size += 8 * in.byte();
      break;
    case Type::decimal:
      column.size = in.byte();
      column.scale = in.byte();
      break;
    case Type::fixed_text: {
      // The first byte is the real type. Two of its bits are borrowed for a size above 255.
      const unsigned real_type = in.byte();
      column.size = in.byte() | (((real_type & 0x30) ^ 0x30) << 4);
      column.type = static_cast<Type>(real_type | 0x30);
      break;
    }
    case Type::single:
    case Type::real:
    case Type::timestamp:
    case Type::datetime:
    case Type::time:
    case Type::blob:
    case Type::vector:
    case Type::geometry:
    case Type::json: column.size = in.byte(); break;
    default: break;
  }
}

bool has_sign(const Column& column) {
  return std::ranges::contains(std::array{Type::tiny, Type::small, Type::medium, Type::integer, Type::big, Type::single,
                                          Type::real, Type::decimal, Type::year},
                               column.type);
}

void read_labels(std::vector<Column>& columns, Type type, WireReader& in) {
  for (Column& column : columns) {
    if (column.type != type) continue;
    for (std::uint64_t count = in.packed(); count > 0 && !in.failed(); --count)
      column.labels.emplace_back(in.bytes(in.packed()));
  }
}

// What `binlog_row_metadata=FULL` adds. The other fields describe what the catalog tells too.
void read_optional_field(std::vector<Column>& columns, unsigned field, WireReader in) {
  constexpr unsigned kSigns = 1;
  constexpr unsigned kNames = 4;
  constexpr unsigned kSetLabels = 5;
  constexpr unsigned kEnumLabels = 6;
  if (field == kSigns) {
    std::size_t index = 0;
    // Here the highest bit of a byte comes first.
    for (Column& column : columns | std::views::filter(has_sign)) column.is_unsigned = has_bit(in.rest(), index++ ^ 7);
  }
  if (field == kNames) {
    for (Column& column : columns) column.name = in.bytes(in.packed());
  }
  if (field == kSetLabels) read_labels(columns, Type::set, in);
  if (field == kEnumLabels) read_labels(columns, Type::enumeration, in);
}

Table read_table(WireReader& in) {
  Table table{std::string(in.bytes(in.packed()))};
  in.byte();
  table.name.append(".").append(in.bytes(in.packed()));
  in.byte();
  const std::string_view types = in.bytes(in.packed());
  WireReader details(in.bytes(in.packed()));
  for (const char type : types) read_type_details(table.columns.emplace_back(static_cast<Type>(type)), details);
  in.bytes((types.size() + 7) / 8);  // Which columns can be null.
  while (!in.rest().empty()) {
    const unsigned field = in.byte();
    read_optional_field(table.columns, field, WireReader(in.bytes(in.packed())));
  }
  if (details.failed() || types.empty()) in.set_failed();
  return table;
}

}  // namespace

Result<void> Decoder::take(std::string_view event) {
  if (event.size() < kHeaderSize || size_in(event) != event.size()) return malformed_event();
  // The server makes these two up, with or without a checksum.
  if (type_in(event) == Event::rotate || type_in(event) == Event::heartbeat ||
      type_in(event) == Event::second_heartbeat)
    return {};
  if (type_in(event) == Event::format) {
    has_checksums_ = event[event.size() - kChecksumSize - 1] != 0;
    return {};
  }
  if (has_checksums_) {
    if (event.size() < kHeaderSize + kChecksumSize) return malformed_event();
    const std::uint64_t stated = WireReader(event.substr(event.size() - kChecksumSize)).little_endian(kChecksumSize);
    event.remove_suffix(kChecksumSize);
    if (crc32_of(event) != stated) return invalid("an event of MySQL's binlog does not match its checksum");
  }
  return take_body(event.substr(0, kHeaderSize), event.substr(kHeaderSize), /*is_packed=*/false);
}

Result<void> Decoder::take_body(std::string_view header, std::string_view body, bool is_packed) {
  WireReader in(body);
  switch (const Event type = type_in(header)) {
    case Event::gtid: take_gtid(in); break;
    case Event::query: take_query(in); break;
    case Event::xid: listener_.commit(); break;
    case Event::xa_prepare:
      listener_.prepare(in.byte() != 0);
      listener_.commit();
      break;
    case Event::table_map: take_table_map(in); break;
    case Event::write_rows:
    case Event::update_rows:
    case Event::delete_rows:
    case Event::partial_update_rows:
      TRY(take_rows(in, type != Event::write_rows, type != Event::delete_rows, type == Event::partial_update_rows));
      break;
    case Event::packed_transaction: return is_packed ? malformed_event() : take_packed(in);
    case Event::execute_load:  // LOAD DATA, logged as a statement.
      listener_.incident();
      break;
    case Event::incident:
      listener_.incident();
      if (!is_in_transaction_) listener_.commit();
      break;
    case Event::anonymous_gtid: return invalid("the binlog has a transaction without a GTID; `gtid_mode` must stay ON");
    // None of these changes a row.
    case Event::stop:
    case Event::integer_variable:
    case Event::append_block:
    case Event::delete_file:
    case Event::random_seed:
    case Event::user_variable:
    case Event::begin_load:
    case Event::rows_query:
    case Event::previous_gtids:
    case Event::transaction_context:
    case Event::view_change: break;
    default:
      if (!is_ignorable(header))
        return invalid("the binlog has an event of type {}, which Freshet cannot read", std::to_underlying(type));
  }
  return in.failed() ? malformed_event() : Result<void>();
}

// A transaction's events, without checksums, after some fields that each have a type, a size and a value.
Result<void> Decoder::take_packed(WireReader& in) {
  constexpr std::uint64_t kCompressionField = 2;
  constexpr std::uint64_t kZstandard = 0;
  bool is_compressed = false;
  for (std::uint64_t field = in.packed(); field != 0; field = in.packed()) {
    WireReader value(in.bytes(in.packed()));
    if (field == kCompressionField) is_compressed = value.packed() == kZstandard;
  }
  if (in.failed()) return malformed_event();
  const StreamPtr events =
      is_compressed ? decompress(Compression::zstd, stream_of(in.rest()), INT64_MAX) : stream_of(in.rest());
  for (;;) {
    TRY_ASSIGN(const std::string header, events->read_text(kHeaderSize));
    if (header.empty()) return {};
    if (header.size() < kHeaderSize || size_in(header) < kHeaderSize) return malformed_event();
    TRY_ASSIGN(const std::string body, events->read_exactly(static_cast<Bytes>(size_in(header) - kHeaderSize)));
    TRY(take_body(header, body, /*is_packed=*/true));
  }
}

void Decoder::take_gtid(WireReader& in) {
  constexpr std::uint64_t kHasOriginalTime = std::uint64_t{1} << 55;
  in.byte();
  Gtid gtid{std::string(in.bytes(16))};
  gtid.number = in.little_endian(8);
  in.bytes(1 + 8 + 8);  // What tells a replica which transactions it may apply together.
  std::uint64_t micros = in.little_endian(7);
  if ((micros & kHasOriginalTime) != 0) micros = in.little_endian(7);
  is_in_transaction_ = false;
  if (tables_.size() > kMostRememberedTables) tables_.clear();
  if (!in.failed()) listener_.begin(gtid, static_cast<std::int64_t>(micros));
}

// A statement outside BEGIN and COMMIT is a transaction of its own.
void Decoder::take_query(WireReader& in) {
  in.bytes(4 + 4);  // The session, and how long it took.
  const unsigned database_size = in.byte();
  in.bytes(2);
  in.bytes(in.little_endian(2));  // The session's settings.
  const std::string_view database = in.bytes(database_size);
  in.byte();
  const std::string_view sql = in.rest();
  if (in.failed()) return;
  if (sql != "BEGIN" && sql != "COMMIT") listener_.statement(database, sql);
  // CREATE TABLE ... SELECT is logged with that ending, and then its rows.
  if (sql == "BEGIN" || sql.starts_with("XA START") || sql.ends_with("START TRANSACTION")) is_in_transaction_ = true;
  if (sql == "COMMIT" || sql == "ROLLBACK" || !is_in_transaction_) listener_.commit();
}

void Decoder::take_table_map(WireReader& in) {
  auto& [described, table] = tables_[in.little_endian(6)];
  in.bytes(2);
  if (described == in.rest()) return;
  described = in.rest();
  table = read_table(in);
}

Result<void> Decoder::take_rows(WireReader& in, bool has_before, bool has_after, bool is_partial) {
  const auto found = tables_.find(in.little_endian(6));
  if (found == tables_.end() || found->second.table.columns.empty()) return malformed_event();
  const Table& table = found->second.table;
  TRY_ASSIGN(const bool is_wanted, listener_.wants(table));
  if (!is_wanted) return {};
  in.bytes(2);
  in.bytes(in.little_endian(2) - 2);  // Further data, whose size counts itself.
  const std::size_t count = table.columns.size();
  if (in.packed() != count) return malformed_event();
  for (int image = has_before && has_after ? 2 : 1; image > 0; --image) {
    const std::string_view present = in.bytes((count + 7) / 8);
    for (std::size_t column = 0; column < count; ++column) is_partial |= !has_bit(present, column);
  }
  if (is_partial && !in.failed()) listener_.partial_rows(table);
  while (!is_partial && !in.rest().empty()) {
    if (has_before) read_row(table, in, before_, before_texts_);
    if (has_after) read_row(table, in, after_, after_texts_);
    if (!in.failed()) TRY(listener_.change(has_before ? &before_ : nullptr, has_after ? &after_ : nullptr));
  }
  return {};
}

void Decoder::read_row(const Table& table, WireReader& in, LoggedRow& row, std::string& texts) {
  const std::string_view nulls = in.bytes((table.columns.size() + 7) / 8);
  texts.clear();
  ends_.clear();
  for (const Column& column : table.columns) {
    if (!has_bit(nulls, ends_.size())) append_value(column, in, texts);
    ends_.push_back(texts.size());
  }
  row.clear();
  for (std::size_t start = 0; const std::size_t end : ends_) {
    row.push_back(has_bit(nulls, row.size()) ? LoggedValue{}
                                             : LoggedValue::of(std::string_view(texts).substr(start, end - start)));
    start = end;
  }
}

}  // namespace freshet::codec::binlog
