#include "connectors/postgres/target_rights.h"

#include "base/text.h"
#include "net/postgres.h"

namespace freshet::connectors {
namespace {

class PrivilegeCheck {
 public:
  explicit PrivilegeCheck(net::PostgresSession& session) : session_(session) {}

  Result<void> run(const PostgresTarget& target, bool is_keyed) {
    TRY_ASSIGN(const std::string database, value_of("current_database()", {}));
    if (is_keyed) TRY(need("TEMPORARY", "DATABASE", database, sql_name(database)));
    TRY_ASSIGN(const std::string schema,
               target.schema.empty() ? value_of("coalesce(current_schema(), 'public')", {}) : target.schema);
    TRY_ASSIGN(const std::string found, value_of("to_regnamespace($1)", {sql_name(schema)}));
    if (found.empty()) return need("CREATE", "DATABASE", database, sql_name(database));
    TRY(need("USAGE", "SCHEMA", schema, sql_name(schema)));
    const auto on_table = [&](const std::string& name, const std::vector<std::string>& privileges) -> Result<void> {
      const std::string table = (target.schema.empty() ? "" : sql_name(schema) + ".") + sql_name(name);
      TRY_ASSIGN(const std::string known, value_of("to_regclass($1)", {table}));
      if (known.empty()) return need("CREATE", "SCHEMA", schema, sql_name(schema));
      for (const std::string& privilege : privileges) TRY(need(privilege, "TABLE", table, table));
      return {};
    };
    TRY(on_table(kDeliveriesTable, {"SELECT", "INSERT", "UPDATE"}));
    return is_keyed ? on_table(target.table, {"SELECT", "INSERT", "UPDATE", "DELETE"})
                    : on_table(target.table, {"INSERT"});
  }

 private:
  // Empty for null.
  Result<std::string> value_of(const std::string& expression, const std::vector<std::string>& parameters) {
    TRY_ASSIGN(const auto answer, session_.run("SELECT " + expression, parameters));
    return answer.rows.at(0).at(0).value_or("");
  }

  // PostgreSQL's functions take `name`, and a GRANT takes `quoted`.
  Result<void> need(const std::string& privilege, std::string_view kind, const std::string& name,
                    const std::string& quoted) {
    TRY_ASSIGN(const std::string held, value_of(text("has_{}_privilege($1::text, $2::text)", kind), {name, privilege}));
    if (held == "t") return {};
    TRY_ASSIGN(const std::string user, value_of("current_user", {}));
    return fail(Fault::transient, "PostgreSQL: a right is missing; run GRANT {} ON {} {} TO {}", privilege, kind,
                quoted, sql_name(user));
  }

  net::PostgresSession& session_;
};

}  // namespace

Result<void> try_postgres_target_rights(const PostgresTarget& target, const PostgresConnection& connection,
                                        bool is_keyed) {
  TRY_ASSIGN(const auto session, net::PostgresSession::open(connection.url, std::chrono::seconds(30)));
  return PrivilegeCheck(*session).run(target, is_keyed);
}

}  // namespace freshet::connectors
