// A family's replication slot and publication.
#include <utility>

#include "base/hindrance.h"
#include "base/text.h"
#include "connectors/postgres/catalog.h"
#include "connectors/postgres/replication.h"
#include "connectors/postgres/source.h"

namespace freshet::connectors::postgres {
namespace {

constexpr std::chrono::seconds kPatienceForCatalog{30};
constexpr std::string_view kQueryCancelled = "57014";
constexpr std::string_view kLockNotAvailable = "55P03";

// The last column is the transaction that has been writing the longest, if that is more than a moment.
constexpr std::string_view kServerSql = R"(
  SELECT current_setting('server_version_num')::int, current_setting('wal_level'), pg_is_in_recovery(),
         quote_ident(current_user), quote_ident(current_database()),
         (SELECT rolsuper OR rolreplication FROM pg_roles WHERE rolname = current_user)
           OR EXISTS (SELECT FROM pg_roles WHERE rolname = 'rds_replication' AND pg_has_role(oid, 'MEMBER')),
         EXISTS (SELECT FROM pg_publication WHERE pubname = {1}), has_database_privilege(current_database(), 'CREATE'),
         (SELECT count(*) FROM pg_replication_slots) < current_setting('max_replication_slots')::int,
         current_setting('max_wal_senders')::int > 0,
         CASE WHEN NOT pg_is_in_recovery() THEN pg_current_wal_flush_lsn() END,
         s.plugin = 'pgoutput' AND s.database = current_database(), s.restart_lsn, s.confirmed_flush_lsn,
         s.slot_name IS NOT NULL, s.wal_status = 'lost' OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL,
         (SELECT format('the transaction of session %s (%s), which has been open since %s', pid,
                        concat_ws(', ', usename, nullif(application_name, '')), coalesce(date_trunc('second', xact_start)::text, 'an unknown time'))
          FROM pg_stat_activity WHERE backend_xid IS NOT NULL AND coalesce(xact_start < now() - interval '2s', true)
          ORDER BY age(backend_xid) DESC LIMIT 1)
  FROM (SELECT) one LEFT JOIN pg_replication_slots s ON s.slot_name = {0})";

// The stream has only what is on disk. If there is more, a commit of our own puts it there.
constexpr const char* kEndSql = R"(
  SELECT CASE WHEN pg_current_wal_insert_lsn() <= pg_current_wal_flush_lsn() THEN pg_current_wal_flush_lsn()
              ELSE pg_logical_emit_message(true, 'freshet', '') END,
         (extract(epoch FROM clock_timestamp()) * 1000000)::bigint)";

struct Server {
  int version = 0;
  std::string wal_level;
  bool is_standby = false;
  std::string user;
  std::string database;
  bool may_replicate = false;
  bool has_publication = false;
  bool may_publish = false;
  bool has_room_for_slot = false;
  bool has_senders = false;
  Lsn wal_end = 0;
  bool is_slot_usable = false;
  Lsn slot_start = 0;
  Lsn slot_confirmed = 0;
  bool has_slot = false;
  bool is_slot_lost = false;
  std::string oldest_writer;
};

Result<Server> read_server(net::PostgresSession& session, const LogPosition& names) {
  TRY_ASSIGN(const auto row,
             select_one(session, text(kServerSql, sql_string(names.slot), sql_string(names.publication))));
  return Server{.version = parse_number<int>(row[0]).value_or(0),
                .wal_level = row[1],
                .is_standby = row[2] == "t",
                .user = row[3],
                .database = row[4],
                .may_replicate = row[5] == "t",
                .has_publication = row[6] == "t",
                .may_publish = row[7] == "t",
                .has_room_for_slot = row[8] == "t",
                .has_senders = row[9] == "t",
                .wal_end = parse_lsn(row[10]),
                .is_slot_usable = row[11] == "t",
                .slot_start = parse_lsn(row[12]),
                .slot_confirmed = parse_lsn(row[13]),
                .has_slot = row[14] == "t",
                .is_slot_lost = row[15] == "t",
                .oldest_writer = row[16]};
}

class Slot final : public DatabaseLog {
 public:
  Slot(std::string url, DatabaseOptions options, std::string family, LogPosition names)
      : url_(std::move(url)), options_(std::move(options)), family_(std::move(family)), names_(std::move(names)) {}

  Result<Pending> check(const std::optional<LogPosition>& from) override {
    if (!session_ || session_->is_closed()) {
      TRY_ASSIGN(session_, connect(url_, kPatienceForCatalog));
    }
    TRY_ASSIGN(server_, read_server(*session_, names_));
    if (const std::vector<std::string> missing = what_is_missing(from.has_value()); !missing.empty())
      return invalid("PostgreSQL cannot be followed yet: {}", join(missing, ". Also, "));
    if (!from) return Pending{};
    const Lsn at = parse_lsn(from->at);
    if (const std::string gap = why_not_continued(at); !gap.empty()) return log_has_gap(gap, family_);
    return Pending{.bytes = static_cast<Bytes>(server_.wal_end - at),
                   .retained_wal = static_cast<Bytes>(server_.wal_end - server_.slot_start),
                   .wal_holder = server_.oldest_writer};
  }

  Result<DatabaseCatalog> describe(bool may_publish) override {
    Publication publication{names_.publication, !options_.publication.empty()};
    TRY_ASSIGN(Tables tables, read_tables(*session_, options_, publication));
    if (!may_publish || publication.is_given ||
        (tables.has_publication && tables.to_add.empty() && tables.to_drop.empty()))
      return std::move(tables.catalog);
    const std::string name = sql_name(publication.name);
    if (!tables.has_publication) {
      TRY(session_->run(text("CREATE PUBLICATION {} WITH (publish_via_partition_root{})", name,
                             server_.version >= 180'000 ? ", publish_generated_columns = stored" : "")));
      has_made_publication_ = true;
    }
    for (const std::string& table : tables.to_drop)
      TRY(unless_locked(text("ALTER PUBLICATION {} DROP TABLE {}", name, table)));
    for (const std::string& table : tables.to_add)
      TRY(unless_locked(text("ALTER PUBLICATION {} ADD TABLE {}", name, table)));
    publication.was_updated = true;
    TRY_ASSIGN(tables, read_tables(*session_, options_, publication));
    return std::move(tables.catalog);
  }

  [[nodiscard]] bool logs_definitions() const override { return false; }

  // Before version 18, a slot that is older than its publication fails on the transactions between the two.
  Result<std::string> start(bool is_reset) override {
    const bool is_kept =
        !options_.slot.empty() || (is_reset && server_.has_slot && !server_.is_slot_lost && !has_made_publication_);
    if (!is_kept && server_.has_slot)
      TRY(session_->run(text("SELECT pg_drop_replication_slot({})", sql_string(names_.slot))));
    if (!is_kept) TRY(make_slot());
    TRY_ASSIGN(const auto replication, connect(url_, kPatienceForCatalog, net::PostgresSession::Purpose::replication));
    return ServerIdentity::of(*replication).transform(&ServerIdentity::spelled);
  }

  Result<LogEnd> find_end() override {
    TRY_ASSIGN(const auto row, select_one(*session_, kEndSql));
    return LogEnd{row[0], parse_number<std::int64_t>(row[1]).value_or(0)};
  }

  Result<void> read(LogPosition& position, const std::string& end, ChangeSink& sink,
                    const std::stop_token& stop) override {
    if (stream_ && stream_->is_closed()) stream_.reset();
    if (!stream_) {
      auto opened = ReplicationStream::open(url_, position, stop);
      if (!opened && needs_a_change(opened.error())) return log_has_gap(opened.error().message, family_);
      if (!opened) return std::unexpected(opened.error());
      stream_ = *std::move(opened);
    }
    return stream_->read(position, parse_lsn(end), sink, stop);
  }

  void acknowledge(const std::string& at) override {
    if (stream_) stream_->acknowledge(parse_lsn(at));
  }

 private:
  [[nodiscard]] std::vector<std::string> what_is_missing(bool has_started) const {
    std::vector<std::string> missing;
    const auto need = [&](bool is_there, std::string what) {
      if (!is_there) missing.push_back(std::move(what));
    };
    const bool has_own_slot = options_.slot.empty();
    need(server_.version >= 140'000, "it must be of version 14 or later");
    need(!server_.is_standby, "it is a standby; connect to the primary");
    need(server_.wal_level == "logical",
         text("`wal_level` is {}; run ALTER SYSTEM SET wal_level = logical, and restart it", server_.wal_level));
    need(server_.has_senders, "`max_wal_senders` is 0; run ALTER SYSTEM SET max_wal_senders = 10, and restart it");
    need(server_.may_replicate, text("the user may not replicate; run ALTER ROLE {} REPLICATION", server_.user));
    need(!server_.has_slot || server_.is_slot_usable,
         text("the slot '{}' is not one of this database with the plugin pgoutput", names_.slot));
    if (has_started) return missing;
    need(
        !has_own_slot || server_.has_slot || server_.has_room_for_slot,
        "it has no room for another slot; drop one, or raise `max_replication_slots` with ALTER SYSTEM and restart it");
    need(has_own_slot || (server_.has_slot && !server_.is_slot_lost),
         text("the slot '{0}' is missing or lost; make it anew with SELECT pg_create_logical_replication_slot('{0}', "
              "'pgoutput')",
              names_.slot));
    need(!options_.publication.empty() || server_.has_publication || server_.may_publish,
         text("the user may not make a publication; run GRANT CREATE ON DATABASE {} TO {}", server_.database,
              server_.user));
    return missing;
  }

  // Asked for an earlier place than its slot has, PostgreSQL silently starts at the slot's.
  [[nodiscard]] std::string why_not_continued(Lsn at) const {
    if (!options_.slot.empty() && options_.slot != names_.slot)
      return text("the tables were filled through the slot '{}'", names_.slot);
    if (!options_.publication.empty() && options_.publication != names_.publication)
      return text("the tables were filled through the publication '{}'", names_.publication);
    if (!server_.has_slot) return text("the slot '{}' has gone", names_.slot);
    if (server_.is_slot_lost)
      return text("PostgreSQL has given up the slot '{}', and removed WAL that it needs; see `max_slot_wal_keep_size`",
                  names_.slot);
    if (!server_.has_publication) return text("the publication '{}' has gone", names_.publication);
    if (server_.wal_end < at) return "the server was restored to an earlier state than the lake has";
    if (server_.slot_confirmed > at)
      return text(
          "the slot '{}' is at {}, ahead of the lake's {}, so something else has read it, or the lake was restored",
          names_.slot, format_lsn(server_.slot_confirmed), format_lsn(at));
    return "";
  }

  // A table that is being indexed or vacuumed must not hold up the others.
  Result<void> unless_locked(const std::string& sql) {
    const auto done = within("changing the publication", session_->run(sql));
    return done || done.error().code == kLockNotAvailable ? Result<void>() : std::unexpected(done.error());
  }

  // It waits until all transactions that are open have ended. From version 17 on, standbys can keep a copy of it.
  Result<void> make_slot() {
    TRY(session_->run("SET statement_timeout = '20s'; SET lock_timeout = 0"));
    const auto made =
        session_->run(text("SELECT pg_create_logical_replication_slot({}, 'pgoutput'{})", sql_string(names_.slot),
                           server_.version >= 170'000 ? ", failover => true" : ""));
    if (!made && made.error().code == kQueryCancelled) {
      TRY_ASSIGN(server_, read_server(*session_, names_));
      return held_by_transaction(text("making the slot waits for {}", server_.oldest_writer.empty()
                                                                          ? "an open or prepared transaction"
                                                                          : server_.oldest_writer));
    }
    TRY(made);
    TRY(session_->run("SET statement_timeout = 0; SET lock_timeout = '3s'"));
    return {};
  }

  std::string url_;
  DatabaseOptions options_;
  std::string family_;
  LogPosition names_;
  std::unique_ptr<net::PostgresSession> session_;
  Server server_;  // At the last check.
  bool has_made_publication_ = false;
  std::unique_ptr<ReplicationStream> stream_;
};

}  // namespace

std::unique_ptr<DatabaseLog> open_slot(std::string url, DatabaseOptions options, std::string family,
                                       const LogPosition& names) {
  return std::make_unique<Slot>(std::move(url), std::move(options), std::move(family), names);
}

Result<std::vector<std::string>> drop_slot(const std::string& url, const DatabaseOptions& options,
                                           const LogPosition& names) {
  TRY_ASSIGN(const auto session, connect(url, kPatienceForCatalog));
  TRY_ASSIGN(const Server server, read_server(*session, names));
  std::vector<std::string> done;
  if (server.has_slot) {
    TRY(session->run(text("SELECT pg_drop_replication_slot({})", sql_string(names.slot))));
    done.push_back(text("dropped the slot '{}'", names.slot));
  }
  if (server.has_publication && options.publication != names.publication) {
    TRY(session->run("DROP PUBLICATION " + sql_name(names.publication)));
    done.push_back(text("dropped the publication '{}'", names.publication));
  }
  return done;
}

}  // namespace freshet::connectors::postgres
