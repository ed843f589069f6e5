// Reads the rows of MySQL's tables. A chunk is a range of the key's first column, whose bounds only the server
// compares.
#include <algorithm>
#include <utility>

#include "base/text.h"
#include "codec/replication/gtid_set.h"
#include "connectors/mysql/catalog.h"
#include "connectors/mysql/source.h"

namespace freshet::connectors::mysql {
namespace {

constexpr std::chrono::minutes kPatienceForRows{2};
constexpr std::string_view kAccessDenied = "1044";

// Text comes in its column's own character set, as it does in the binlog. No wait for a lock may hold up the
// application for long.
constexpr const char* kReadingSettings = R"(
  SET time_zone = '+00:00', sql_mode = '', character_set_results = NULL, lock_wait_timeout = 2, net_write_timeout = 3600,
      max_execution_time = 0, sql_select_limit = DEFAULT, transaction_isolation = 'REPEATABLE-READ')";

// The text of a FLOAT has only six digits, and ZEROFILL adds some.
std::string selected(const SourceColumn& column) {
  const std::string name = net::mysql_name(column.name);
  const std::string type = data_type_of(column);
  if (type == "float" || type == "double") return name + " * 1e0";
  return type == "bit" || type == "decimal" ? name + " + 0" : name;
}

std::string select_all(const SourceTable& table) {
  std::vector<std::string> values;
  values.reserve(table.columns.size());
  for (const SourceColumn& column : table.columns) values.push_back(column.is_cut ? "NULL" : selected(column));
  return text("SELECT {} FROM {}", join(values, ", "), quoted_name(table));
}

const SourceColumn& first_of_key(const SourceTable& table) {
  return *std::ranges::find(table.columns, table.key.at(0), &SourceColumn::name);
}

// SQL for a value of the column. Empty for a type that does not sort as it compares.
std::string bound_of(const SourceColumn& column, const std::string& value) {
  const std::string type = data_type_of(column);
  if (type.ends_with("int") || type == "decimal")
    return value.find_first_not_of("-.0123456789") == std::string::npos ? value : "";
  if (type == "char" || type == "varchar") return net::mysql_string(value, character_set_of(column));
  if (type == "binary" || type == "varbinary") return net::mysql_string(value, "binary");
  return type == "date" || type == "datetime" || type == "timestamp" ? net::mysql_string(value) : "";
}

// As the server estimates them.
struct TableSizes {
  Bytes whole = 0;
  Bytes average_row = 0;
};

class MysqlTables final : public TableSession {
 public:
  MysqlTables(std::string url, std::unique_ptr<net::MysqlSession> session, DatabaseOptions options)
      : url_(std::move(url)), session_(std::move(session)), options_(std::move(options)) {}

  // A transaction is in the binlog a moment before it is visible, or for as long as it waits for a replica.
  Result<std::vector<std::string>> unseen_writers(const SourceTable& /*table*/, const std::string& at) override {
    TRY_ASSIGN(const net::MysqlRows rows,
               session_->run(text("SELECT gtid_subset({}, @@global.gtid_executed)", net::mysql_string(at))));
    return rows.at(0).at(0) == "1" ? std::vector<std::string>{}
                                   : std::vector<std::string>{"one that is logged, but not yet visible"};
  }

  Result<std::vector<CopyPart>> parts_of(const SourceTable& table) override {
    TRY_ASSIGN(const auto sizes, sizes_of(table));
    return std::vector<CopyPart>{{quoted_name(table), "", sizes.whole}};
  }

  // A chunk includes the rows at its end bound, and excludes those at its beginning.
  Result<std::string> end_of_chunk(const SourceTable& table, const CopyPart& part, const std::string& begin,
                                   Bytes size) override {
    constexpr Bytes kLeastRowSize = 64;
    TRY_ASSIGN(const auto sizes, sizes_of(table));
    const SourceColumn& column = first_of_key(table);
    const std::string name = net::mysql_name(column.name);
    TRY_ASSIGN(const net::MysqlRows rows,
               session_->run(text("SELECT {0} FROM {1} FORCE INDEX (PRIMARY) WHERE {2} ORDER BY {0} LIMIT 1 OFFSET {3}",
                                  name, part.name, begin.empty() ? "true" : name + " > " + begin,
                                  size / std::max(sizes.average_row, kLeastRowSize))));
    return rows.empty() ? "" : bound_of(column, rows[0][0]);
  }

  Result<std::string> log_position() override { return executed(*session_); }

  Result<bool> take_turn(int turns) override {
    for (int turn = 0; turn < turns; ++turn) {
      TRY_ASSIGN(const net::MysqlRows rows, session_->run(text("SELECT get_lock('freshet copy {}', 0)", turn)));
      if (rows.at(0).at(0) == "1") return true;
    }
    return false;
  }

  Result<std::string> begin_chunk(const SourceTable& table, const Chunk& chunk) override {
    std::string snapshot;
    std::string condition = "true";
    if (chunk.part.empty()) {
      TRY_ASSIGN(snapshot, begin_known_snapshot(table));
    } else {
      const std::string name = net::mysql_name(first_of_key(table).name);
      if (!chunk.begin.empty()) condition += text(" AND {} > {}", name, chunk.begin);
      if (!chunk.end.empty()) condition += text(" AND {} <= {}", name, chunk.end);
    }
    TRY(session_->begin_query(text("{} WHERE {}", select_all(table), condition)));
    return snapshot;
  }

  Result<const codec::LoggedRow*> next_row() override {
    TRY_ASSIGN(const net::MysqlSession::Row values, session_->next_row());
    row_.clear();
    for (const std::optional<std::string_view>& value : values)
      row_.push_back(value ? codec::LoggedValue::of(*value) : codec::LoggedValue{});
    return values.empty() ? nullptr : &row_;
  }

  Result<void> read_again(const SourceTable& /*table*/, std::string_view /*transaction*/,
                          codec::LoggedRow& /*row*/) override {
    return fail(Fault::internal, "the binlog never leaves a value out");
  }

  Result<DatabaseCatalog> freeze() override {
    TRY_ASSIGN(DatabaseCatalog catalog, read_tables(*session_, options_, /*is_followed=*/false));
    TRY(session_->run("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"));
    return catalog;
  }

  Result<void> begin_frozen(const SourceTable& table) override { return session_->begin_query(select_all(table)); }

 private:
  static Result<std::string> executed(net::MysqlSession& session) {
    TRY_ASSIGN(const net::MysqlRows rows, session.run("SELECT @@global.gtid_executed"));
    return codec::binlog::GtidSet::parse(rows.at(0).at(0)).transform(&codec::binlog::GtidSet::spelled);
  }

  Result<TableSizes> sizes_of(const SourceTable& table) {
    TRY_ASSIGN(const net::MysqlRows rows,
               session_->run(text("SELECT data_length, avg_row_length FROM information_schema.tables WHERE "
                                  "table_schema = {} AND table_name = {}",
                                  net::mysql_string(table.schema), net::mysql_string(table.table))));
    if (rows.empty()) return fail(Fault::transient, "{} has gone from the database", table.name());
    return TableSizes{parse_number<Bytes>(rows[0][0]).value_or(0), parse_number<Bytes>(rows[0][1]).value_or(0)};
  }

  // MySQL does not say which transactions a snapshot shows. So the table's writers are held off while it is taken, by a
  // connection whose end releases them.
  Result<std::string> begin_known_snapshot(const SourceTable& table) {
    TRY_ASSIGN(const auto locker, net::MysqlSession::open(url_, kPatienceForRows));
    TRY(locker->run(kReadingSettings));
    const auto locked = locker->run(text("LOCK TABLES {} READ", quoted_name(table)));
    if (!locked && locked.error().code == kAccessDenied) {
      TRY_ASSIGN(const std::string user, current_user(*locker));
      return invalid("a table without a primary key is locked for a moment; run GRANT LOCK TABLES ON {}.* TO {}",
                     net::mysql_name(table.schema), user);
    }
    TRY(locked);
    TRY(session_->run("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"));
    return executed(*locker);
  }

  std::string url_;
  std::unique_ptr<net::MysqlSession> session_;
  DatabaseOptions options_;
  codec::LoggedRow row_;
};

}  // namespace

Result<std::unique_ptr<TableSession>> open_tables(const std::string& url, DatabaseOptions options) {
  TRY_ASSIGN(auto session, net::MysqlSession::open(url, kPatienceForRows));
  TRY(session->run(kReadingSettings));
  return std::make_unique<MysqlTables>(url, std::move(session), std::move(options));
}

}  // namespace freshet::connectors::mysql
