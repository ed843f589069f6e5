#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "codec/replication/binlog.h"
#include "connectors/mysql/statements.h"
#include "connectors/mysql/transactions.h"
#include "connectors/postgres/source_session.h"

namespace freshet::connectors {
namespace {

TEST(Binlog, AnUnknownEventIsAnErrorUnlessItIsMarkedAsIgnorable) {
  const DatabaseOptions options;
  mysql::Transactions listener(options, {});
  codec::binlog::Decoder decoder(listener);
  std::string event(19, '\0');
  event[4] = 99;
  event[9] = 19;
  EXPECT_TRUE(decoder.take(event).error().message.contains("type 99"));
  event[17] = '\x80';
  EXPECT_TRUE(decoder.take(event));
}

TEST(MysqlStatements, NameOnlyTheTablesThatTheyMayMean) {
  const mysql::Statement statement = mysql::classify("/* t1 */ /*!40000 ALTER TABLE `a``b` COMMENT 't2', DROP c */");
  EXPECT_EQ(statement.effect, mysql::Statement::Effect::unknown);
  EXPECT_TRUE(statement.may_name("shop", "shop", "A`b"));
  EXPECT_FALSE(statement.may_name("other", "shop", "a`b"));
  EXPECT_FALSE(statement.may_name("shop", "shop", "t1"));
  EXPECT_FALSE(statement.may_name("shop", "shop", "t2"));
  EXPECT_TRUE(mysql::classify("DROP DATABASE shop").may_name("", "shop", "any"));
}

TEST(PostgresSnapshot, SeesTheRightTransactionsWhereTheirIdsWrapAround) {
  const std::string snapshot = "4294967290:4294967300:4294967292,4294967299:0/100";
  const auto saw = [&](postgres::Lsn commit, std::uint32_t xid) {
    return postgres::snapshot_saw(snapshot, postgres::transaction_id(commit, xid));
  };
  EXPECT_TRUE(saw(1, 4'294'967'291));
  EXPECT_FALSE(saw(1, 4'294'967'292));
  EXPECT_TRUE(saw(1, 2));
  EXPECT_FALSE(saw(1, 3));
  EXPECT_FALSE(saw(1, 4));
  EXPECT_FALSE(saw(0x100, 4'294'967'291));
}

}  // namespace
}  // namespace freshet::connectors
