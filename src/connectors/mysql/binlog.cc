// Follows a MySQL server's binlog, as a replica does.
#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/hindrance.h"
#include "base/text.h"
#include "codec/bytes/checksum.h"
#include "codec/replication/wire_reader.h"
#include "connectors/mysql/catalog.h"
#include "connectors/mysql/source.h"
#include "connectors/mysql/transactions.h"

namespace freshet::connectors::mysql {
namespace {

using codec::binlog::GtidSet;

constexpr std::chrono::seconds kPatienceForBinlog{30};

// Between syncs nothing is read, and the server waits. Its heartbeats let a read that is waiting be stopped.
constexpr const char* kReplicaSettings = R"(
  SET @source_binlog_checksum = @@global.binlog_checksum, @master_binlog_checksum = @@global.binlog_checksum,
      @source_heartbeat_period = 1000000000, @master_heartbeat_period = 1000000000, net_write_timeout = 86400)";

struct Setting {
  std::string_view name;
  std::string_view value;
  std::string_view fix;
};

constexpr std::array kNeededSettings{
    Setting{"log_bin", "ON", "start the server with --log-bin"},
    Setting{"log_replica_updates", "ON", "start the server with --log-replica-updates"},
    Setting{"binlog_format", "ROW", "run SET PERSIST binlog_format = ROW"},
    Setting{"binlog_row_image", "FULL", "run SET PERSIST binlog_row_image = FULL"},
    Setting{"binlog_row_metadata", "FULL", "run SET PERSIST binlog_row_metadata = FULL"},
    Setting{"binlog_row_value_options", "", "run SET PERSIST binlog_row_value_options = ''"},
    Setting{"gtid_mode", "ON",
            "run SET PERSIST enforce_gtid_consistency = ON; SET PERSIST gtid_mode = OFF_PERMISSIVE; SET PERSIST "
            "gtid_mode = ON_PERMISSIVE; SET PERSIST gtid_mode = ON"},
};

// COM_BINLOG_DUMP_GTID: the server sends all that is not in the set.
std::string dump_request(std::uint32_t server_id, const GtidSet& read) {
  constexpr int kThroughGtid = 4;
  constexpr int kFirstEventOffset = 4;
  const std::string gtids = read.encoded();
  std::string request;
  codec::append_little_endian(request, kThroughGtid, 2);
  codec::append_little_endian(request, server_id, 4);
  codec::append_little_endian(request, 0, 4);  // The size of a file's name.
  codec::append_little_endian(request, kFirstEventOffset, 8);
  codec::append_little_endian(request, gtids.size(), 4);
  return request + gtids;
}

class Binlog final : public DatabaseLog {
 public:
  Binlog(std::string url, DatabaseOptions options, std::string family, std::string replica)
      : url_(std::move(url)), options_(std::move(options)), family_(std::move(family)), replica_(std::move(replica)) {}

  Result<Pending> check(const std::optional<LogPosition>& from) override {
    // The server closes a connection that has been idle for long.
    if (!session_ || !session_->run("DO 0")) {
      dump_.reset();
      TRY_ASSIGN(session_, net::MysqlSession::open(url_, kPatienceForBinlog));
      TRY(check_settings());
    }
    if (!from) return Pending{};
    TRY_ASSIGN(const net::MysqlRows rows, session_->run("SELECT @@global.gtid_executed, @@global.gtid_purged"));
    TRY_ASSIGN(const GtidSet executed, GtidSet::parse(rows.at(0).at(0)));
    TRY_ASSIGN(const GtidSet purged, GtidSet::parse(rows.at(0).at(1)));
    TRY_ASSIGN(const GtidSet read, GtidSet::parse(from->at));
    if (executed.contains(read) && read.contains(purged)) return read.contains(executed) ? Pending{0, 0} : Pending{};
    return log_has_gap(
        executed.contains(read)
            ? "MySQL has purged a part of its binlog that the lake lacks; see `binlog_expire_logs_seconds`"
            : "the server lacks transactions that the lake has, so it is another one, or was restored",
        family_);
  }

  Result<DatabaseCatalog> describe(bool /*may_publish*/) override {
    TRY_ASSIGN(DatabaseCatalog catalog, read_tables(*session_, options_, /*is_followed=*/true));
    for (SourceTable& table : catalog.tables) {
      const bool is_logged = logged_.empty() ? !std::ranges::contains(ignored_, table.schema)
                                             : std::ranges::contains(logged_, table.schema);
      if (!is_logged)
        table.problem = "the server keeps its database out of the binlog; see --binlog-do-db and --binlog-ignore-db";
    }
    return catalog;
  }

  [[nodiscard]] bool logs_definitions() const override { return true; }

  // The GTIDs themselves tell one server's history from another's.
  Result<std::string> start(bool /*is_reset*/) override { return ""; }

  Result<LogEnd> find_end() override {
    TRY_ASSIGN(const net::MysqlRows rows,
               session_->run("SELECT @@global.gtid_executed, floor(unix_timestamp(now(6)) * 1000000)"));
    TRY_ASSIGN(const GtidSet executed, GtidSet::parse(rows.at(0).at(0)));
    return LogEnd{executed.spelled(), parse_number<std::int64_t>(rows.at(0).at(1)).value_or(0)};
  }

  Result<void> read(LogPosition& position, const std::string& end, ChangeSink& sink,
                    const std::stop_token& stop) override {
    if (!dump_) TRY(begin_dump(position));
    TRY_ASSIGN(const GtidSet wanted, GtidSet::parse(end));
    transactions_->give_to(sink);
    while (transactions_->is_in_transaction() || (!sink.is_full() && !transactions_->read().contains(wanted))) {
      if (stop.stop_requested()) return cancelled();
      TRY_ASSIGN(const std::string_view event, dump_->next_event());
      if (const auto taken = decoder_->take(event); !taken) {
        if (!needs_a_change(taken.error())) return taken;
        return must_reset("{}; `freshet reset {} --yes` copies the tables again, and goes on after it",
                          taken.error().message, family_);
      }
    }
    position.at = transactions_->read().spelled();
    return {};
  }

 private:
  Result<void> check_settings() {
    std::vector<std::string> missing;
    std::map<std::string, std::string, std::less<>> values;
    TRY_ASSIGN(const net::MysqlRows variables, session_->run("SHOW GLOBAL VARIABLES"));
    for (const std::vector<std::string>& row : variables) values[row[0]] = row[1];
    if (!values.contains("gtid_mode") || !values.contains("binlog_row_metadata"))
      return invalid("the server is {}, but Freshet follows only MySQL 8.0 and later", values["version"]);
    for (const auto& [name, value, fix] : kNeededSettings) {
      const auto found = values.find(name);
      if (found != values.end() && found->second != value)
        missing.push_back(text("`{}` is {}; {}", name, found->second, fix));
    }
    TRY_ASSIGN(const bool may_replicate, has_replication_rights());
    TRY_ASSIGN(const std::string user, current_user(*session_));
    if (!may_replicate)
      missing.push_back(
          text("the user may not read the binlog; run GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {}", user));
    if (!missing.empty()) return invalid("MySQL cannot be followed yet: {}", join(missing, ". Also, "));
    const bool has_old_syntax = values["version"].starts_with("8.0.") || values["version"].starts_with("8.1.");
    TRY_ASSIGN(const net::MysqlRows status,
               session_->run(has_old_syntax ? "SHOW MASTER STATUS" : "SHOW BINARY LOG STATUS"));
    logged_ = status.at(0).at(2).empty() ? std::vector<std::string>{} : split(status[0][2], ',');
    ignored_ = split(status[0].at(3), ',');
    return {};
  }

  Result<bool> has_replication_rights() {
    TRY_ASSIGN(const net::MysqlRows grants, session_->run("SHOW GRANTS"));
    const auto has = [&](std::string_view right) {
      return std::ranges::any_of(grants, [&](const std::vector<std::string>& row) {
        return row[0].contains(" ON *.* ") && (row[0].contains(right) || row[0].contains("ALL PRIVILEGES"));
      });
    };
    return has("REPLICATION SLAVE") && has("REPLICATION CLIENT");
  }

  // The server ends an earlier connection that has the same id. Real replicas mostly have low ones.
  Result<void> begin_dump(const LogPosition& position) {
    TRY_ASSIGN(const GtidSet read, GtidSet::parse(position.at));
    TRY_ASSIGN(dump_, net::MysqlSession::open(url_, kPatienceForBinlog));
    TRY(dump_->run(kReplicaSettings));
    decoder_.emplace(transactions_.emplace(options_, read));
    return dump_->begin_dump(dump_request(codec::checksum(replica_) | 0x8000'0000, read));
  }

  std::string url_;
  DatabaseOptions options_;
  std::string family_;
  std::string replica_;
  std::unique_ptr<net::MysqlSession> session_;
  std::vector<std::string> logged_;  // The server's --binlog-do-db and --binlog-ignore-db.
  std::vector<std::string> ignored_;
  std::unique_ptr<net::MysqlSession> dump_;
  std::optional<Transactions> transactions_;
  std::optional<codec::binlog::Decoder> decoder_;
};

}  // namespace

std::unique_ptr<DatabaseLog> open_binlog(std::string url, DatabaseOptions options, std::string family,
                                         std::string replica) {
  return std::make_unique<Binlog>(std::move(url), std::move(options), std::move(family), std::move(replica));
}

}  // namespace freshet::connectors::mysql
