#include "base/text.h"
#include "connectors/options.h"
#include "connectors/postgres/connector.h"
#include "connectors/postgres/target.h"
#include "connectors/postgres/target_rights.h"

namespace freshet::connectors {
namespace {

Result<PostgresTarget> parse_postgres_table(const std::string& written) {
  const std::vector<std::string> parts = split(written, '.');
  const auto is_name = [](const std::string& part) { return !part.empty() && part.size() <= kLongestPostgresName; };
  if (parts.size() > 2 || !is_name(parts.front()) || !is_name(parts.back()))
    return invalid("write PostgreSQL's table as NAME or SCHEMA.NAME, each of at most 63 bytes");
  return PostgresTarget{parts.size() == 2 ? parts.front() : "", parts.back()};
}

class PostgresTargetConnector final : public TargetConnector {
 public:
  [[nodiscard]] std::string_view name() const override { return "postgres"; }

  [[nodiscard]] config::Reader<OutsideTarget> options(const config::Context& context) const override {
    using namespace config;
    using T = OutsideTarget;
    std::vector<Key<T>> keys{
        key<T>("postgres", words("table"), &T::name, "Delivers to this table, which is made if it is missing."),
        connection_key<T>(context, PostgresConnection::kTag),
    };
    return then<T>(object<T>("PostgreSQL target", std::move(keys)), [&context](T target) -> Result<T> {
      TRY_ASSIGN(target.options, parse_postgres_table(target.name).transform(ConnectorPart::of<PostgresTarget>));
      TRY_ASSIGN(target.connection, required_connection(context, target.connection, PostgresConnection::kTag));
      return target;
    });
  }

  Result<void> deliver(const OutsideTarget& target, const Changes& changes,
                       std::set<std::string>& warnings) const override {
    return deliver_to_postgres(target.options.as<PostgresTarget>(), std::get<PostgresConnection>(target.connection),
                               changes, warnings);
  }

  [[nodiscard]] Result<void> try_rights(const OutsideTarget& target, bool is_keyed) const override {
    return try_postgres_target_rights(target.options.as<PostgresTarget>(),
                                      std::get<PostgresConnection>(target.connection), is_keyed);
  }
};

}  // namespace

const TargetConnector& postgres_target_connector() {
  static const PostgresTargetConnector kConnector;
  return kConnector;
}

}  // namespace freshet::connectors
