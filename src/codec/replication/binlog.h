// MySQL's binary log, version 4, as a server of 8.0 or later sends it to a replica. The layouts are those of its
// source's binlog_event.h, control_events.h, statement_events.h and rows_event.h.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "codec/replication/binlog_values.h"
#include "codec/replication/gtid_set.h"
#include "codec/replication/logged_value.h"

namespace freshet::codec::binlog {

struct Table {
  std::string name;  // DATABASE.TABLE.
  std::vector<Column> columns;
};

// What the events say. The text that it is given lasts only for the call.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void begin(const Gtid& gtid, std::int64_t commit_micros) = 0;
  virtual void commit() = 0;
  // Any SQL but BEGIN and COMMIT. `database` is the session's default.
  virtual void statement(std::string_view database, std::string_view sql) = 0;
  // Ends the first half of an XA transaction, which may yet be rolled back unless it has only one phase.
  virtual void prepare(bool is_one_phase) = 0;
  // The server says that it has left changes out.
  virtual void incident() = 0;

  // Whether to decode the rows of the event at hand.
  virtual Result<bool> wants(const Table& table) = 0;
  // An insert has no `before`, and a delete no `after`.
  virtual Result<void> change(const LoggedRow* before, LoggedRow* after) = 0;
  // The event at hand lacks some columns, or has only the difference between two JSON values.
  virtual void partial_rows(const Table& table) = 0;
};

class Decoder {
 public:
  explicit Decoder(Listener& listener) : listener_(listener) {}

  // Takes one whole event. One that is unknown is an error, unless the server has marked it as safe to pass over.
  Result<void> take(std::string_view event);

 private:
  struct MappedTable {
    std::string described;  // The bytes that `table` was read from. They mostly repeat, and are then not read again.
    Table table;
  };

  Result<void> take_body(std::string_view header, std::string_view body, bool is_packed);
  Result<void> take_packed(WireReader& in);
  void take_gtid(WireReader& in);
  void take_query(WireReader& in);
  void take_table_map(WireReader& in);
  Result<void> take_rows(WireReader& in, bool has_before, bool has_after, bool is_partial);
  void read_row(const Table& table, WireReader& in, LoggedRow& row, std::string& texts);

  Listener& listener_;
  bool has_checksums_ = false;
  bool is_in_transaction_ = false;               // Between BEGIN and its end.
  std::map<std::uint64_t, MappedTable> tables_;  // By the server's number for each.
  LoggedRow before_;
  LoggedRow after_;
  std::string before_texts_;
  std::string after_texts_;
  std::vector<std::size_t> ends_;
};

}  // namespace freshet::codec::binlog
