#include <string>
#include <utility>
#include <vector>

#include "connectors/database/connector.h"
#include "connectors/database/sources.h"
#include "connectors/postgres/connector.h"
#include "connectors/postgres/source.h"
#include "connectors/postgres/source_session.h"
#include "model/definition/flow.h"

namespace freshet::connectors {
namespace {

const std::string& url_of(const ReadSettings& source) { return std::get<PostgresConnection>(source.connection).url; }

class PostgresSourceConnector final : public DatabaseConnector {
 public:
  [[nodiscard]] std::string_view name() const override { return PostgresConnection::kTag; }

  [[nodiscard]] config::Reader<SourceDefinition> options(const config::Context& context) const override {
    using namespace config;
    using T = Options;
    return options_with(context, "PostgreSQL", "public",
                        {key<T>("slot", words("name"), &T::slot,
                                "A slot of the plugin pgoutput that you have made. Default: Freshet makes one."),
                         key<T>("publication", words("name"), &T::publication,
                                "A publication that you have made and keep up. Default: Freshet makes one.")});
  }

  [[nodiscard]] Result<std::optional<std::string>> parse_ad_hoc(const std::string& argument,
                                                                config::Context& context) const override {
    if (!argument.starts_with("postgresql://") && !argument.starts_with("postgres://")) return std::nullopt;
    TRY(net::check_postgres_url(argument));
    context.connections = {{"database", PostgresConnection{argument}}};
    return "*";
  }

  [[nodiscard]] std::string warn_of_stopping(const lake::Lake& lake, const Flow& flow) const override {
    if (!flow.family) return "";
    return text(
        "while the family does not run, PostgreSQL keeps all WAL for the slot '{0}', until its disk is full. To end "
        "that, run `freshet drop-slot {1} --yes` while freshet.yaml has the family, or else SELECT "
        "pg_drop_replication_slot('{0}')",
        names_at_source(lake, flow).slot, flow.name);
  }

  [[nodiscard]] Result<std::vector<std::string>> drop_slot(const lake::Lake& lake, const Flow& flow) const override {
    if (!flow.family) return invalid("all members share one slot; name the family, `{}`", flow.member_of);
    return postgres::drop_slot(url_of(flow.source), flow.source.options.as<DatabaseOptions>(),
                               names_at_source(lake, flow));
  }

  [[nodiscard]] std::unique_ptr<DatabaseLog> open_log(const ReadSettings& source, const std::string& family,
                                                      const LogPosition& names) const override {
    return postgres::open_slot(url_of(source), source.options.as<DatabaseOptions>(), family, names);
  }

  [[nodiscard]] Result<std::unique_ptr<TableSession>> open_session(const ReadSettings& source) const override {
    return postgres::open_tables(url_of(source), source.options.as<DatabaseOptions>());
  }

  [[nodiscard]] bool has_passed(const std::string& at, const std::string& other) const override {
    return postgres::parse_lsn(at) >= postgres::parse_lsn(other);
  }

  [[nodiscard]] bool saw(const std::string& snapshot, std::string_view transaction) const override {
    return postgres::snapshot_saw(snapshot, transaction);
  }
};

}  // namespace

const SourceConnector& postgres_source_connector() {
  static const PostgresSourceConnector kConnector;
  return kConnector;
}

}  // namespace freshet::connectors
