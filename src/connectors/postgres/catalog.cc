#include "connectors/postgres/catalog.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/text.h"
#include "connectors/postgres/column_types.h"

namespace freshet::connectors::postgres {
namespace {

// Columns that only later versions have are read through to_jsonb().
constexpr std::string_view kPublicationSql = R"(
  SELECT current_setting('server_version_num')::int >= 180000, quote_ident(current_user), coalesce(p.oid, 0),
         to_jsonb(p) ->> 'pubgencols' = 's', p.pubviaroot, p.pubinsert AND p.pubupdate AND p.pubdelete AND p.pubtruncate
  FROM (SELECT) one LEFT JOIN pg_publication p ON p.pubname = {})";

// The key is that of the replica identity, or else the primary key. One that is deferrable can repeat, so it is none.
constexpr std::string_view kTablesSql = R"(
  SELECT c.oid, n.nspname, c.relname, c.relkind = 'p', c.relfilenode, c.relreplident, c.relpersistence = 'p',
         array_to_string((i.indkey::int2[])[0:i.indnkeyatts - 1], ' '), coalesce(i.indisprimary, false),
         has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'), row_security_active(c.oid),
         CASE WHEN NOT pg_has_role(c.relowner, 'USAGE') THEN c.relowner::regrole END,
         r.oid, coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') IS NOT NULL
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  LEFT JOIN pg_index i ON i.indrelid = c.oid AND i.indimmediate AND i.indisvalid
       AND CASE c.relreplident WHEN 'i' THEN i.indisreplident ELSE i.indisprimary END
  LEFT JOIN pg_publication_rel r ON r.prrelid = c.oid AND r.prpubid = {}
  WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND c.relpersistence <> 't'
    AND n.nspname NOT IN ('pg_catalog', 'information_schema')
  ORDER BY n.nspname <> 'public', c.oid)";

constexpr std::string_view kColumnsSql = R"(
  SELECT attrelid, attnum, attname, atttypid, atttypmod, xmin, attgenerated, atthasmissing
  FROM pg_attribute WHERE attrelid IN ({}) AND attnum > 0 AND NOT attisdropped ORDER BY attrelid, attnum)";

// A partition that has never had a row is still in its first file. One that is detached and attached again has a new
// row in pg_inherits.
constexpr std::string_view kPartitionsSql = R"(
  WITH RECURSIVE tree (root, member, joined) AS (
    SELECT oid, oid, '' FROM pg_class WHERE oid IN ({}) AND relkind = 'p'
    UNION ALL SELECT root, inhrelid, joined || '.' || i.xmin FROM tree JOIN pg_inherits i ON inhparent = member)
  SELECT root, c.oid || ':' || c.relfilenode || joined,
         CASE WHEN c.relfilenode = c.oid AND c.relpages <= 0 THEN pg_relation_size(c.oid) = 0 END,
         EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND atthasmissing),
         CASE WHEN c.relkind <> 'r' OR c.relpersistence <> 'p' OR c.relreplident NOT IN ('d', 'f') THEN c.oid::regclass END
  FROM tree JOIN pg_class c ON c.oid = member WHERE c.relkind <> 'p' ORDER BY c.oid)";

// What the catalog says of a table, besides its description.
struct Facts {
  SourceTable table;
  bool is_partitioned = false;
  std::string replica_identity;
  bool is_logged = false;
  std::vector<std::string> key_numbers;  // The `attnum` of each column of the key.
  bool has_primary_key = false;
  bool is_readable = false;
  bool hides_rows = false;
  std::string other_owner;  // The owner, if the user lacks that role's rights.
  std::string membership;   // Its row in pg_publication_rel.
  bool is_filtered = false;
  std::vector<std::string> unlogged_columns;
  std::string odd_partition;          // A partition whose changes cannot be followed.
  bool has_filled_partition = false;  // In some partition, old rows have the default of a column that was added later.
};

Facts facts_of(const std::vector<std::string>& row) {
  return {.table = {.schema = row[1], .table = row[2], .log_id = row[0], .storage = row[4]},
          .is_partitioned = row[3] == "t",
          .replica_identity = row[5],
          .is_logged = row[6] == "t",
          .key_numbers = words_of(row[7]),
          .has_primary_key = row[8] == "t",
          .is_readable = row[9] == "t",
          .hides_rows = row[10] == "t",
          .other_owner = row[11],
          .membership = row[12],
          .is_filtered = row[13] == "t"};
}

class CatalogReader {
 public:
  CatalogReader(net::PostgresSession& session, const std::optional<Publication>& publication)
      : session_(session), publication_(publication) {}

  Result<Tables> read(const DatabaseOptions& options) {
    TRY(read_publication());
    TRY_ASSIGN(const Rows rows, select(session_, text(kTablesSql, publication_oid_)));
    std::vector<std::string> oids;
    for (const std::vector<std::string>& row : rows) {
      Facts facts = facts_of(row);
      if (options.covers(facts.table.name())) {
        found_.emplace(oids.emplace_back(row[0]), std::move(facts));
      } else if (!facts.membership.empty()) {
        tables_.to_drop.push_back(member_sql(facts));
      }
    }
    if (oids.empty()) {
      tables_.catalog.warnings.push_back(
          text("the database has no table that {} names", join(options.patterns, " or ")));
      return std::move(tables_);
    }
    TRY(read_partitions(join(oids, ",")));
    TRY(read_columns(join(oids, ",")));
    for (const std::string& oid : oids) add_table(found_.at(oid));
    return std::move(tables_);
  }

 private:
  static std::string member_sql(const Facts& facts) {
    return (facts.is_partitioned ? "" : "ONLY ") + quoted_name(facts.table);
  }

  Result<void> read_publication() {
    const std::string name = publication_ ? publication_->name : "";
    TRY_ASSIGN(const auto row, select_one(session_, text(kPublicationSql, sql_string(name))));
    is_18_or_later_ = row[0] == "t";
    user_ = row[1];
    publication_oid_ = row[2];
    tables_.has_publication = publication_oid_ != "0";
    logs_generated_ = tables_.has_publication ? row[3] == "t" : is_18_or_later_;
    logs_through_root_ = row[4] != "f";
    if (row[5] == "f")
      return invalid(
          "the publication leaves out some kinds of change; run ALTER PUBLICATION {} SET (publish = 'insert, update, "
          "delete, truncate')",
          sql_name(name));
    if (!publication_ || !publication_->is_given) return {};
    if (!tables_.has_publication)
      return invalid(
          "there is no publication '{}'; run CREATE PUBLICATION {} WITH (publish_via_partition_root), or leave "
          "`publication` out",
          name, sql_name(name));
    TRY_ASSIGN(
        const Rows rows,
        select(session_, text("SELECT schemaname || '.' || tablename FROM pg_publication_tables WHERE pubname = {}",
                              sql_string(name))));
    for (const std::vector<std::string>& published : rows) published_.insert(published[0]);
    return {};
  }

  Result<void> read_partitions(const std::string& oids) {
    TRY_ASSIGN(const Rows rows, select(session_, text(kPartitionsSql, oids)));
    for (const std::vector<std::string>& row : rows) {
      Facts& facts = found_.at(row[0]);
      facts.table.partitions.push_back(row[1]);
      if (row[2] == "t") facts.table.new_partitions.push_back(row[1]);
      facts.has_filled_partition |= row[3] == "t";
      if (!row[4].empty()) facts.odd_partition = row[4];
    }
    return {};
  }

  Result<void> read_columns(const std::string& oids) {
    TRY_ASSIGN(const Rows rows, select(session_, text(kColumnsSql, oids)));
    std::set<std::string> type_oids;
    for (const std::vector<std::string>& row : rows) type_oids.insert(row[3]);
    TRY_ASSIGN(const ColumnTypes types, ColumnTypes::load(session_, {type_oids.begin(), type_oids.end()}));
    for (const std::vector<std::string>& row : rows) {
      Facts& facts = found_.at(row[0]);
      const std::string& name = row[2];
      const std::string& generated = row[6];
      if (publication_ && !generated.empty() && (generated != "s" || !logs_generated_)) {
        facts.unlogged_columns.push_back(name);
        continue;
      }
      SourceColumn column{.name = name,
                          .logged_as = name + ":" + row[3],
                          .identity = row[1],
                          .revision = row[5],
                          .fills_old_rows = row[7] == "t" || facts.has_filled_partition};
      types.describe(row[3], parse_number<int>(row[4]).value_or(-1), column);
      // A list cannot be a key in the lake.
      if (std::ranges::contains(facts.key_numbers, row[1]) && column.type.starts_with("list")) column.type = "string";
      facts.table.columns.push_back(std::move(column));
    }
    return {};
  }

  [[nodiscard]] std::string why_unreadable(const Facts& facts) const {
    if (!facts.is_readable) {
      return text("the user may not read it; run GRANT USAGE ON SCHEMA {1} TO {0}; GRANT SELECT ON {2} TO {0}", user_,
                  sql_name(facts.table.schema), quoted_name(facts.table));
    }
    return facts.hides_rows ? text("row security hides some of its rows; run ALTER ROLE {} BYPASSRLS", user_) : "";
  }

  // In a publication, a table whose changes cannot be told apart makes the application's own updates fail.
  [[nodiscard]] std::string why_harmful(const Facts& facts) const {
    const std::string name = quoted_name(facts.table);
    const bool is_full = facts.replica_identity == "f";
    if (!facts.is_logged) return text("its changes are not logged; run ALTER TABLE {} SET LOGGED", name);
    if (facts.is_partitioned && !facts.has_primary_key)
      return "it is partitioned and has no primary key, or a deferrable one, so a new partition could not be updated; "
             "add one";
    if (!facts.odd_partition.empty())
      return text("its partition {} is foreign or unlogged, or has a replica identity other than DEFAULT or FULL",
                  facts.odd_partition);
    if (facts.replica_identity == "n" || (!is_full && facts.key_numbers.empty()))
      return text(
          "it has no replica identity, so its updates would fail; add a primary key that is not deferrable, or run "
          "ALTER TABLE {} REPLICA IDENTITY FULL",
          name);
    const bool lacks_key_column = facts.table.key.size() < facts.key_numbers.size();
    if (lacks_key_column || (is_full && is_18_or_later_ && !facts.unlogged_columns.empty()))
      return text("its replica identity has the generated column '{}', which PostgreSQL does not log",
                  facts.unlogged_columns.front());
    return "";
  }

  [[nodiscard]] std::string why_unpublished(const Facts& facts) const {
    const std::string publication = sql_name(publication_->name);
    if (facts.is_partitioned && !logs_through_root_)
      return text("it is partitioned; run ALTER PUBLICATION {} SET (publish_via_partition_root = true)", publication);
    if (facts.is_filtered)
      return text(
          "the publication has only some of its rows or columns; run ALTER PUBLICATION {0} DROP TABLE {1}; ALTER "
          "PUBLICATION {0} ADD TABLE {1}",
          publication, member_sql(facts));
    if (publication_->is_given && !published_.contains(facts.table.name()))
      return text("the publication lacks it; run ALTER PUBLICATION {} ADD TABLE {}", publication, member_sql(facts));
    if (publication_->was_updated && facts.membership.empty() && facts.other_owner.empty())
      return "another session has locked it against being published; the next sync tries again";
    if (!publication_->is_given && facts.membership.empty() && !facts.other_owner.empty())
      return text(
          "only its owner can publish it; run GRANT {} TO {}, or make a publication and name it in `publication`",
          facts.other_owner, user_);
    return "";
  }

  void add_table(Facts& facts) {
    SourceTable& table = facts.table;
    for (const std::string& number : facts.key_numbers) {
      const auto column = std::ranges::find(table.columns, number, &SourceColumn::identity);
      if (column != table.columns.end()) table.key.push_back(column->name);
    }
    table.identity = text("{} {} {}", facts.replica_identity, publication_oid_, facts.membership);
    table.problem = why_unreadable(facts);
    if (publication_ && table.problem.empty()) table.problem = why_harmful(facts);
    if (publication_ && table.problem.empty()) table.problem = why_unpublished(facts);
    check_columns(table);
    if (table.problem.empty() == facts.membership.empty())
      (table.problem.empty() ? tables_.to_add : tables_.to_drop).push_back(member_sql(facts));
    if (table.problem.empty() && !facts.unlogged_columns.empty()) {
      tables_.catalog.warnings.push_back(
          text("{} lands without '{}', because PostgreSQL does not log that generated column; `derive` can compute it",
               table.name(), join(facts.unlogged_columns, "', '")));
    }
    tables_.catalog.tables.push_back(std::move(table));
  }

  net::PostgresSession& session_;
  const std::optional<Publication>& publication_;
  bool is_18_or_later_ = false;
  std::string user_;
  std::string publication_oid_;
  bool logs_generated_ = false;
  bool logs_through_root_ = false;
  std::set<std::string> published_;     // By a publication that is given.
  std::map<std::string, Facts> found_;  // By OID.
  Tables tables_;
};

}  // namespace

Result<Tables> read_tables(net::PostgresSession& session, const DatabaseOptions& options,
                           const std::optional<Publication>& publication) {
  TRY(session.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"));
  TRY_ASSIGN(Tables tables, CatalogReader(session, publication).read(options));
  TRY(session.run("COMMIT"));
  return tables;
}

}  // namespace freshet::connectors::postgres
