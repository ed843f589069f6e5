#include "net/postgres.h"

#include <libpq-fe.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <array>
#include <thread>
#include "base/handle.h"
#include "base/text.h"

namespace freshet::net {

namespace {

constexpr std::string_view kUndefinedTable = "42P01";

std::string reason(const char* message) { return split(trim(message), '\n').front(); }

bool begins_copy(ExecStatusType status) {
  return status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH;
}

PostgresRows rows_of(PGresult* result) {
  PostgresRows found{.changed = parse_number<std::int64_t>(PQcmdTuples(result)).value_or(0)};
  for (int row = 0; row < PQntuples(result); ++row) {
    auto& values = found.rows.emplace_back(PQnfields(result));
    for (int column = 0; column < PQnfields(result); ++column) {
      if (PQgetisnull(result, row, column) == 0) values[column] = PQgetvalue(result, row, column);
    }
  }
  return found;
}

class Session final : public PostgresSession {
 public:
  Session(PGconn* connection, Duration patience) : connection_(connection), patience_(patience) {}

  Result<PostgresRows> run(const std::string& sql, const std::optional<std::vector<std::string>>& parameters) override {
    std::vector<const char*> values;
    if (parameters) {
      for (const std::string& parameter : *parameters) values.push_back(parameter.c_str());
      PQsendQueryParams(connection_.get(), sql.c_str(), static_cast<int>(values.size()), nullptr, values.data(),
                        nullptr, nullptr, 0);
    } else {
      PQsendQuery(connection_.get(), sql.c_str());
    }
    return answer(parameters.has_value());
  }

  // Between statements, a server sends something only when it closes the connection.
  [[nodiscard]] bool is_closed() const override {
    pollfd readable{PQsocket(connection_.get()), POLLIN};
    return PQstatus(connection_.get()) != CONNECTION_OK || poll(&readable, 1, 0) != 0;
  }

  Result<void> copy(const std::string& sql, std::string_view data) override {
    TRY(run(sql, {}));
    PQputCopyData(connection_.get(), data.data(), static_cast<int>(data.size()));
    PQputCopyEnd(connection_.get(), nullptr);
    TRY(answer(false));
    return {};
  }

  Result<Received> receive(Duration wait) override {
    for (;;) {
      char* data = nullptr;
      const int size = PQgetCopyData(connection_.get(), &data, /*async=*/1);
      received_.reset(data);
      if (size > 0) return Received{{data, static_cast<std::size_t>(size)}};
      if (size == -1) return answer(false).transform([](const PostgresRows&) { return Received{.has_ended = true}; });
      if (size < 0) return failure();
      let_data_gather();
      if (!becomes_readable(wait)) return Received{};
      if (PQconsumeInput(connection_.get()) == 0) return failure();
    }
  }

  Result<void> send(std::string_view data) override {
    const bool is_sent = PQputCopyData(connection_.get(), data.data(), static_cast<int>(data.size())) == 1 &&
                         PQflush(connection_.get()) == 0;
    return is_sent ? Result<void>() : failure();
  }

  void end_sending() override { PQputCopyEnd(connection_.get(), nullptr); }

 private:
  [[nodiscard]] std::unexpected<Error> failure(const char* state = nullptr) const {
    auto failed = fail(Fault::outcome_unknown, "PostgreSQL: {}", reason(PQerrorMessage(connection_.get())));
    if (state != nullptr) failed.error().code = state;
    return failed;
  }

  // A stream of changes has a packet for each row. Being woken for each would cost both sides more than the rows do.
  void let_data_gather() const {
    constexpr int kWorthReading = 16 * kKiB;
    int waiting = 0;
    if (ioctl(PQsocket(connection_.get()), FIONREAD, &waiting) == 0 && waiting < kWorthReading)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

  [[nodiscard]] bool becomes_readable(Duration wait) const {
    pollfd readable{PQsocket(connection_.get()), POLLIN};
    return TEMP_FAILURE_RETRY(poll(&readable, 1, static_cast<int>(wait.count()))) > 0;
  }

  [[nodiscard]] Result<void> await() const {
    while (PQisBusy(connection_.get()) != 0) {
      if (!becomes_readable(patience_)) return fail(Fault::outcome_unknown, "PostgreSQL did not answer in time");
      if (PQconsumeInput(connection_.get()) == 0) return failure();
    }
    return {};
  }

  // A statement's own result comes before its commit's, which may yet fail.
  [[nodiscard]] Result<PostgresRows> answer(bool may_lack_table) const {
    Handle<PGresult, PQclear> result;
    while (!begins_copy(PQresultStatus(result.get()))) {
      TRY(await());
      PGresult* next = PQgetResult(connection_.get());
      if (next == nullptr) break;
      result.reset(next);
    }
    const ExecStatusType status = PQresultStatus(result.get());
    if (status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK || begins_copy(status)) return rows_of(result.get());
    const char* state = PQresultErrorField(result.get(), PG_DIAG_SQLSTATE);
    if (may_lack_table && state != nullptr && state == kUndefinedTable) return PostgresRows{.lacks_table = true};
    return failure(state);
  }

  Handle<PGconn, PQfinish> connection_;
  Duration patience_;
  Handle<char, PQfreemem> received_;
};

}  // namespace

Result<std::unique_ptr<PostgresSession>> PostgresSession::open(const std::string& url, Duration patience,
                                                               Purpose purpose) {
  // What the URL says overrides what comes before it.
  constexpr std::array<const char*, 7> kKeys{
      "connect_timeout", "tcp_user_timeout", "application_name", "client_encoding", "dbname", "replication", nullptr};
  const char* const replication = purpose == Purpose::replication ? "database" : "";
  const std::array<const char*, 7> settings{"10", "60000", "freshet", "UTF8", url.c_str(), replication, nullptr};
  PGconn* connection = PQconnectdbParams(kKeys.data(), settings.data(), /*expand_dbname=*/1);
  auto session = std::make_unique<Session>(connection, patience);
  if (PQstatus(connection) != CONNECTION_OK)
    return fail(Fault::transient, "PostgreSQL: {}", reason(PQerrorMessage(connection)));
  PQsetNoticeProcessor(connection, [](void*, const char*) {}, nullptr);
  return session;
}

PostgresPool::PostgresPool(std::string url)
    : url_(std::move(url)), idle_(std::make_shared<IdleConnections<std::unique_ptr<PostgresSession>>>()) {}

Result<PostgresRows> PostgresPool::run(const std::string& sql, const std::vector<std::string>& parameters) const {
  std::unique_ptr<PostgresSession> session = idle_->take().value_or(nullptr);
  if (!session || session->is_closed()) {
    TRY_ASSIGN(session, PostgresSession::open(url_, std::chrono::seconds(30)));
  }
  auto rows = session->run(sql, parameters);
  if (rows) idle_->put_back(std::move(session));
  return rows;
}

Result<PostgresRows> postgres_run(const std::string& url, const std::string& sql,
                                  const std::vector<std::string>& parameters) {
  return PostgresPool(url).run(sql, parameters);
}

Result<void> check_postgres_url(const std::string& url) {
  const Handle<PQconninfoOption, PQconninfoFree> parsed(PQconninfoParse(url.c_str(), nullptr));
  // libpq would take what follows a password's own @ or / for the host or the port, and show it in errors.
  const std::string_view address = std::string_view(url).substr(0, url.find('?'));
  const std::size_t at = address.rfind('@');
  const bool is_unescaped =
      url.contains("://") && at != std::string::npos && address.find_first_of("@/", url.find("://") + 3) != at;
  if (parsed && !is_unescaped) return {};
  return invalid(
      "write it as postgresql://user:password@host:port/database, with any @, / or % in the password escaped");
}

}  // namespace freshet::net
