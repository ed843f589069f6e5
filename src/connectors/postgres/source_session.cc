#include "connectors/postgres/source_session.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "codec/replication/wire_reader.h"

namespace freshet::connectors::postgres {
namespace {

// With `row_security` off, a query fails instead of hiding rows. No wait for a lock may hold up the application for
// long.
constexpr const char* kSettings = R"(
  SET DateStyle = 'ISO, YMD'; SET IntervalStyle = 'iso_8601'; SET TimeZone = 'UTC'; SET extra_float_digits = 3;
  SET bytea_output = 'hex'; SET lc_monetary = 'C'; SET search_path = 'pg_catalog'; SET standard_conforming_strings = on;
  SET row_security = off; SET lock_timeout = '3s'; SET statement_timeout = 0; SET synchronous_commit = local;
  SET default_transaction_isolation = 'read committed'; SET default_transaction_read_only = off; SET jit = off)";

std::uint64_t from_hexadecimal(std::string_view digits) {
  std::uint64_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number, 16);
  return number;
}

}  // namespace

Result<std::unique_ptr<net::PostgresSession>> connect(const std::string& url, Duration patience,
                                                      net::PostgresSession::Purpose purpose) {
  TRY_ASSIGN(auto session, net::PostgresSession::open(url, patience, purpose));
  TRY(session->run(kSettings));
  return session;
}

Result<Rows> select(net::PostgresSession& session, const std::string& sql) {
  TRY_ASSIGN(net::PostgresRows found, session.run(sql));
  Rows rows;
  for (auto& values : found.rows) {
    rows.emplace_back();
    for (std::optional<std::string>& value : values) rows.back().push_back(std::move(value).value_or(""));
  }
  return rows;
}

Result<std::vector<std::string>> select_one(net::PostgresSession& session, const std::string& sql) {
  TRY_ASSIGN(Rows rows, select(session, sql));
  if (rows.empty()) return fail(Fault::transient, "PostgreSQL gave no row where it always has one");
  return std::move(rows.front());
}

std::vector<std::string> words_of(const std::string& list) {
  return list.empty() ? std::vector<std::string>{} : split(list, ' ');
}

Lsn parse_lsn(std::string_view written) {
  const std::size_t slash = written.find('/');
  return (from_hexadecimal(written.substr(0, slash)) << 32) + from_hexadecimal(written.substr(slash + 1));
}

std::string format_lsn(Lsn lsn) { return text("{:X}/{:X}", lsn >> 32, lsn & 0xffff'ffff); }

std::string quoted_name(const SourceTable& table) { return sql_name(table.schema) + "." + sql_name(table.table); }

std::string transaction_id(Lsn commit, std::uint32_t xid) {
  std::string id;
  codec::append_big_endian(id, commit, 8);
  codec::append_big_endian(id, xid, 4);
  return id;
}

// The snapshot is OLDEST:NEXT:OPEN,...:LSN. Its ids have 64 bits, and the stream's only their lower 32.
bool snapshot_saw(const std::string& snapshot, std::string_view transaction) {
  const std::vector<std::string> parts = split(snapshot, ':');
  codec::WireReader in(transaction);
  const Lsn commit = in.big_endian(8);
  const auto xid = static_cast<std::uint32_t>(in.big_endian(4));
  const auto lower_bits = [](const std::string& id) {
    return static_cast<std::uint32_t>(parse_number<std::uint64_t>(id).value_or(0));
  };
  return commit < parse_lsn(parts.at(3)) && static_cast<std::int32_t>(xid - lower_bits(parts[1])) < 0 &&
         !std::ranges::contains(split(parts[2], ','), xid, lower_bits);
}

}  // namespace freshet::connectors::postgres
