#include "connectors/mysql/connector.h"

#include <utility>

#include "codec/replication/gtid_set.h"
#include "connectors/connection.h"
#include "connectors/database/connector.h"
#include "connectors/mysql/source.h"
#include "connectors/mysql/transactions.h"
#include "connectors/mysql/types.h"
#include "net/http.h"
#include "net/mysql.h"

namespace freshet::connectors {
namespace {

using codec::binlog::GtidSet;

std::string mysql_url(const Connection& connection) { return settings_of<MysqlConnection>(connection).url; }

class MysqlSourceConnector final : public DatabaseConnector {
 public:
  [[nodiscard]] std::string_view name() const override { return MysqlConnection::kTag; }

  [[nodiscard]] config::Reader<SourceDefinition> options(const config::Context& context) const override {
    return options_with(context, "MySQL", "shop", {});
  }

  [[nodiscard]] Result<std::optional<std::string>> parse_ad_hoc(const std::string& argument,
                                                                config::Context& context) const override {
    if (!argument.starts_with("mysql://")) return std::nullopt;
    TRY_ASSIGN(const net::MysqlAddress address, net::MysqlAddress::parse(argument));
    if (address.database.empty()) return invalid("name the database, as in mysql://user@host/shop");
    context.connections = {{"database", to_connection(MysqlConnection{argument})}};
    return address.database + ".*";
  }

  [[nodiscard]] std::unique_ptr<DatabaseLog> open_log(const ReadSettings& source, const std::string& family,
                                                      const LogPosition& names) const override {
    return mysql::open_binlog(mysql_url(source.connection), source.options.as<DatabaseOptions>(), family, names.slot);
  }

  [[nodiscard]] Result<std::unique_ptr<TableSession>> open_session(const ReadSettings& source) const override {
    return mysql::open_tables(mysql_url(source.connection), source.options.as<DatabaseOptions>());
  }

  [[nodiscard]] bool has_passed(const std::string& at, const std::string& other) const override {
    const auto later = GtidSet::parse(at);
    const auto earlier = GtidSet::parse(other);
    return later && earlier && later->contains(*earlier);
  }

  [[nodiscard]] bool saw(const std::string& snapshot, std::string_view transaction) const override {
    return GtidSet::parse(snapshot).value_or(GtidSet{}).contains(mysql::gtid_of(transaction));
  }
};

class MysqlConnectionType final : public ConnectionType {
 public:
  [[nodiscard]] std::string_view name() const override { return MysqlConnection::kTag; }

  [[nodiscard]] config::Reader<Connection> options() const override {
    using namespace config;
    using T = MysqlConnection;
    auto url = then<std::string>(words("URL"), [](const std::string& written) {
      return net::MysqlAddress::parse(written).transform([&](const net::MysqlAddress& /*address*/) { return written; });
    });
    std::vector<Key<T>> keys{key<T>("url", std::move(url), &T::url,
                                    "`mysql://user:password@host:port/database`, with `?ssl-mode=`, `ssl-ca=`, "
                                    "`ssl-cert=` and `ssl-key=` as MySQL's client has them. Write it as `${NAME}`.")
                                 .required()};
    return then<Connection>(connection_object<T>("MySQL", std::move(keys)), to_connection<T>);
  }

  [[nodiscard]] Result<void> check(const Connection& connection, bool reach) const override {
    if (reach) TRY(net::MysqlSession::open(mysql_url(connection), std::chrono::seconds(30)));
    return {};
  }

  [[nodiscard]] std::string address(const Connection& connection) const override {
    return net::origin_of(mysql_url(connection));
  }
};

}  // namespace

const SourceConnector& mysql_source_connector() {
  static const MysqlSourceConnector kConnector;
  return kConnector;
}

const ConnectionType& mysql_connection_type() {
  static const MysqlConnectionType kConnector;
  return kConnector;
}

}  // namespace freshet::connectors
