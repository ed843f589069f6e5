// What all connections to a PostgreSQL source have in common.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "codec/replication/pgoutput.h"
#include "connectors/database/source_table.h"
#include "net/postgres.h"

namespace freshet::connectors::postgres {

using codec::pgoutput::Lsn;

// Its settings make the text of every value the same in a copy and in the stream, whatever the server's defaults.
Result<std::unique_ptr<net::PostgresSession>> connect(
    const std::string& url, Duration patience,
    net::PostgresSession::Purpose purpose = net::PostgresSession::Purpose::queries);

// A null is empty text.
using Rows = std::vector<std::vector<std::string>>;
Result<Rows> select(net::PostgresSession& session, const std::string& sql);
// For a query that always gives one row.
Result<std::vector<std::string>> select_one(net::PostgresSession& session, const std::string& sql);
// Splits a value that lists words with a space between them.
std::vector<std::string> words_of(const std::string& list);

// "16/B374D848".
Lsn parse_lsn(std::string_view written);
std::string format_lsn(Lsn lsn);

std::string quoted_name(const SourceTable& table);

// Names a transaction by the commit's LSN and the xid in its Begin message, for snapshot_saw().
std::string transaction_id(Lsn commit, std::uint32_t xid);
// SQL for a snapshot, with a place in the WAL beyond which it has seen no commit.
constexpr std::string_view kSnapshotSql = "pg_current_snapshot()::text || ':' || pg_current_wal_insert_lsn()::text";
bool snapshot_saw(const std::string& snapshot, std::string_view transaction);

}  // namespace freshet::connectors::postgres
