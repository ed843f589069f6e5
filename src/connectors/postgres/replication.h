// The connection through which PostgreSQL streams a slot's changes.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "connectors/database/database.h"
#include "connectors/postgres/source_session.h"

namespace freshet::connectors::postgres {

// What tells a server from any other, and from itself after a restore: LogPosition::server.
struct ServerIdentity {
  std::string system;
  std::string timeline;

  static Result<ServerIdentity> of(net::PostgresSession& replication);
  [[nodiscard]] std::string spelled() const { return system + "/" + timeline; }
};

class ReplicationStream {
 public:
  // Fails unless the server's WAL up to the position is the one that was read. The position gets the server's timeline.
  static Result<std::unique_ptr<ReplicationStream>> open(const std::string& url, LogPosition& position,
                                                         const std::stop_token& stop);
  ReplicationStream(const ReplicationStream&) = delete;
  ~ReplicationStream();

  // See DatabaseLog.
  Result<void> read(LogPosition& position, Lsn end, ChangeSink& sink, const std::stop_token& stop);
  void acknowledge(Lsn kept);
  // Whether it has been closed between two reads.
  [[nodiscard]] bool is_closed();

 private:
  using Ticks = std::chrono::steady_clock;

  struct Relation {
    std::vector<std::string> columns;
    std::optional<int> place;
    std::optional<std::int64_t> revision;  // Of the sink, when it gave that place.
  };

  ReplicationStream(std::unique_ptr<net::PostgresSession> stream, std::unique_ptr<net::PostgresSession> sentinel,
                    Lsn from);

  void keep_alive(const std::stop_token& stop);
  // The caller of these must hold mutex_.
  Result<void> send_status(bool wants_reply);
  Result<void> receive(const std::stop_token& stop);
  Result<void> take_message(ChangeSink& sink);
  Result<std::optional<int>> place_of(std::uint32_t table, ChangeSink& sink);

  std::mutex mutex_;  // Lets one thread at a time use the connection. It guards all that follows.
  std::unique_ptr<net::PostgresSession> stream_;
  // An idle connection. A server that shuts down closes it at once, and then waits until the stream has been read or
  // closed.
  std::unique_ptr<net::PostgresSession> sentinel_;
  Lsn received_;
  Lsn kept_ = 0;  // The server takes 0 for no news.
  Ticks::time_point status_sent_at_;
  bool is_in_transaction_ = false;
  codec::pgoutput::Message message_;
  std::map<std::uint32_t, Relation> relations_;
  std::jthread keeper_;  // Last, so that it ends first.
};

}  // namespace freshet::connectors::postgres
