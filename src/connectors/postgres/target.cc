#include "connectors/postgres/target.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <array>

#include "base/arrow_result.h"
#include "base/calendar.h"
#include "base/text.h"
#include "codec/json/text.h"
#include "connectors/postgres/time_text.h"
#include "net/postgres.h"

namespace freshet::connectors {
namespace {

// Every table has these, and no other column can have their names.
constexpr std::array<std::string_view, 6> kSystemColumns{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"};
// A pooler such as PgBouncer gives the session to others after each transaction, so no setting may outlast one.
constexpr const char* kBeginDelivery =
    "BEGIN; SET LOCAL lock_timeout = '20s'; SET LOCAL idle_in_transaction_session_timeout = '5min'; "
    "SET LOCAL TimeZone = 'UTC'; SET LOCAL standard_conforming_strings = on";

// As format_type() spells them.
std::string postgres_type(const Field& field) {
  switch (field.kind) {
    case Kind::boolean: return "boolean";
    case Kind::int32: return "integer";
    case Kind::int64: return "bigint";
    case Kind::float32: return "real";
    case Kind::float64: return "double precision";
    case Kind::decimal: return text("numeric({},{})", field.precision, field.scale);
    case Kind::date: return "date";
    case Kind::timestamp: return "timestamp without time zone";
    case Kind::timestamptz: return "timestamp with time zone";
    case Kind::binary: return "bytea";
    case Kind::string:
    case Kind::json: return "text";
    case Kind::structure:
    case Kind::list:
    case Kind::map: return "jsonb";
  }
  std::unreachable();
}

// Whether the flow has widened the column since it made the target's column of this `type`.
bool is_too_narrow(const std::string& type, const Field& field) {
  const bool has_fractions = field.kind == Kind::float64 || field.kind == Kind::decimal;
  return (type == "integer" && (has_fractions || field.kind == Kind::int64)) || (type == "bigint" && has_fractions) ||
         (type == "real" && field.kind == Kind::float64);
}

class Delivery {
 public:
  Delivery(net::PostgresSession& session, const PostgresTarget& target, const Changes& changes,
           std::set<std::string>& warnings)
      : session_(session),
        changes_(changes),
        warnings_(warnings),
        schema_(target.schema.empty() ? "" : sql_name(target.schema) + "."),
        table_(schema_ + sql_name(target.table)),
        deliveries_(schema_ + kDeliveriesTable),
        entry_(text("{}, {}", sql_string(changes.flow_id), sql_string(target.table))) {}

  Result<void> run() {
    TRY(session_.run(kBeginDelivery));
    TRY(make_deliveries_table());
    // This locks the entry, so of two deliveries of one commit the second finds the first's.
    TRY_ASSIGN(
        const auto claimed,
        session_.run(text("INSERT INTO {0} AS own VALUES ({1}, {2}, now()) ON CONFLICT (flow_id, target) DO UPDATE "
                          "SET last_commit = {2}, delivered_at = now() WHERE own.last_commit < {2}",
                          deliveries_, entry_, changes_.commit)));
    if (claimed.changed == 0) return session_.run("ROLLBACK").transform([](const auto& /*rows*/) {});
    TRY(fit_table());
    if (changes_.is_keyed) TRY(give_replica_identity());
    TRY(changes_.is_keyed ? upsert()
                          : changes_.read([&](const codec::BatchPtr& rows, bool) { return copy(table_, *rows); }));
    TRY(session_.run("COMMIT"));
    return {};
  }

 private:
  // Two sessions that both find the table missing would collide even with IF NOT EXISTS, so they take a lock first.
  Result<void> make_deliveries_table() {
    TRY_ASSIGN(const auto found, session_.run(text("SELECT to_regclass({})", sql_string(deliveries_))));
    if (found.rows.at(0).at(0)) return {};
    const std::string space = schema_.substr(0, schema_.size() - 1);
    TRY_ASSIGN(const auto known,
               session_.run(text("SELECT pg_advisory_xact_lock(hashtext('freshet')), to_regnamespace({})",
                                 sql_string(space.empty() ? "pg_catalog" : space))));
    if (!known.rows.at(0).at(1)) TRY(session_.run("CREATE SCHEMA IF NOT EXISTS " + space));
    TRY(
        session_.run(text("CREATE TABLE IF NOT EXISTS {} (flow_id text, target text, last_commit bigint NOT NULL, "
                          "delivered_at timestamptz NOT NULL, PRIMARY KEY (flow_id, target)); COMMIT; {}",
                          deliveries_, kBeginDelivery)));
    return {};
  }

  std::string column_name(const std::string& own) {
    if (!std::ranges::contains(kSystemColumns, own)) return own;
    std::string name = own + "_";
    while (find_field(changes_.columns, name) != nullptr) name += '_';
    warnings_.insert(text("PostgreSQL keeps the name '{}' for itself, so that column is '{}' there", own, name));
    return name;
  }

  Result<void> fit_table() {
    TRY_ASSIGN(const auto known,
               session_.run(text("SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE "
                                 "attrelid = to_regclass({}) AND attnum > 0 AND NOT attisdropped",
                                 sql_string(table_))));
    std::vector<std::string> changes;
    for (const Field& field : changes_.columns) {
      if (field.name.size() > kLongestPostgresName)
        return invalid("PostgreSQL would cut the name '{}' to {} bytes; `rename` it", field.name, kLongestPostgresName);
      const std::string wanted = column_name(field.name);
      const auto column = std::ranges::find_if(known.rows, [&](const auto& row) { return same_name(*row[0], wanted); });
      const std::string& name = names_[field.name] = sql_name(column != known.rows.end() ? *(*column)[0] : wanted);
      if (column == known.rows.end()) {
        changes.push_back(text("{}{} {}", known.rows.empty() ? "" : "ADD COLUMN ", name, postgres_type(field)));
      } else if (is_too_narrow(*(*column)[1], field)) {
        changes.push_back(text("ALTER COLUMN {} TYPE {}", name, postgres_type(field)));
      }
    }
    if (changes.empty()) return {};
    if (known.rows.empty() && !changes_.key.empty())
      changes.push_back(text("UNIQUE ({})", each(changes_.key, "{0}", ", ")));
    TRY(session_.run(known.rows.empty() ? text("CREATE TABLE {} ({})", table_, join(changes, ", "))
                                        : text("ALTER TABLE {} {}", table_, join(changes, ", "))));
    is_new_ = known.rows.empty();
    return {};
  }

  // A key may hold nulls, so it is no primary key. Without a replica identity, PostgreSQL refuses updates and deletes
  // in a table that is published, as every table is beside Debezium's default publication.
  Result<void> give_replica_identity() {
    TRY_ASSIGN(const auto lacking,
               session_.run(text(
                   "SELECT FROM pg_class c WHERE oid = to_regclass({}) AND relkind = 'r' AND relreplident = 'd' "
                   "AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary) "
                   "AND ({} OR EXISTS (SELECT FROM pg_publication WHERE puballtables AND (pubupdate OR pubdelete)))",
                   sql_string(table_), is_new_)));
    if (!lacking.rows.empty()) TRY(session_.run(text("ALTER TABLE {} REPLICA IDENTITY FULL", table_)));
    return {};
  }

  // Unlike ON CONFLICT, this needs no constraint on the table. It leaves other columns of an updated row as they are.
  Result<void> upsert() {
    const std::string all = each(changes_.columns, "{0}", ", ");
    for (const char* stage : {"gone", "new"})
      TRY(session_.run(
          text("CREATE TEMP TABLE _freshet_{} ON COMMIT DROP AS SELECT {} FROM {} WITH NO DATA", stage, all, table_)));
    bool has_null_keys = false;
    TRY(changes_.read([&](const codec::BatchPtr& rows, bool are_deleted) {
      for (const Field& part : changes_.key) has_null_keys |= rows->GetColumnByName(part.name)->null_count() > 0;
      return copy(are_deleted ? "_freshet_gone" : "_freshet_new", *rows);
    }));
    TRY(session_.run("ANALYZE _freshet_gone, _freshet_new"));
    const auto on_keys = [&](std::string_view pattern, std::string_view separator) {
      return changes_.key.empty() ? "true" : each(changes_.key, pattern, separator);
    };
    TRY(apply("NOT (" + on_keys("s.{0} IS NULL", " OR ") + ")", on_keys("t.{0} = s.{0}", " AND ")));
    // Rows with a null in their key are applied separately, because their comparison can use no index.
    if (!has_null_keys && !changes_.key.empty()) return {};
    return apply("(" + on_keys("s.{0} IS NULL", " OR ") + ")", text("({}) AND {}", on_keys("t.{0} IS NULL", " OR "),
                                                                    on_keys("ARRAY[t.{0}] = ARRAY[s.{0}]", " AND ")));
  }

  Result<void> apply(const std::string& chosen, const std::string& same_key) {
    const std::string all = each(changes_.columns, "{0}", ", ");
    TRY(session_.run(text(
        "DELETE FROM {0} t USING _freshet_gone s WHERE {1} AND {2}; "
        "UPDATE {0} t SET {3} FROM _freshet_new s WHERE {1} AND {2}; "
        "INSERT INTO {0} ({4}) SELECT {4} FROM _freshet_new s WHERE {1} AND NOT EXISTS (SELECT FROM {0} t WHERE {2})",
        table_, chosen, same_key, each(changes_.columns, "{0} = s.{0}", ", "), all)));
    return {};
  }

  // Formats `pattern` with the quoted name of each column, and joins the results.
  [[nodiscard]] std::string each(const Schema& columns, std::string_view pattern, std::string_view separator) const {
    std::vector<std::string> parts;
    parts.reserve(columns.size());
    for (const Field& field : columns)
      parts.push_back(format_text(pattern, std::make_format_args(names_.at(field.name))));
    return join(parts, separator);
  }

  Result<void> copy(const std::string& table, const arrow::RecordBatch& rows) {
    Schema columns;
    std::vector<std::shared_ptr<arrow::BinaryArray>> texts;
    for (int index = 0; index < rows.num_columns(); ++index) {
      const Field& field = columns.emplace_back(*find_field(changes_.columns, rows.column_name(index)));
      const codec::ArrayPtr values = rows.column(index);
      TRY_ASSIGN(const codec::ArrayPtr column, texts_of(values, field));
      texts.push_back(std::static_pointer_cast<arrow::BinaryArray>(column));
    }
    std::string lines;
    for (std::int64_t row = 0; row < rows.num_rows(); ++row) {
      for (std::size_t index = 0; index < texts.size(); ++index) {
        if (index > 0) lines += '\t';
        if (texts[index]->IsNull(row)) {
          lines += "\\N";
        } else {
          add_value(lines, texts[index]->GetView(row), columns[index]);
        }
      }
      lines += '\n';
    }
    return session_.copy(
        text("COPY {} {} FROM STDIN", table, columns.empty() ? "" : "(" + each(columns, "{0}", ", ") + ")"), lines);
  }

  Result<codec::ArrayPtr> texts_of(const codec::ArrayPtr& values, const Field& field) {
    if (is_nested(field.kind)) return codec::to_json_text(*values, codec::Times::rfc3339);
    if (field.kind == Kind::binary) return values;
    TRY_ASSIGN(codec::ArrayPtr usual, codec::conform(values, arrow::utf8()));
    if (field.kind != Kind::date && field.kind != Kind::timestamp && field.kind != Kind::timestamptz) return usual;
    // ISO 8601 serves PostgreSQL only from the year 1 to 9999.
    const std::int64_t per_day = field.kind == Kind::date ? 1 : kMicrosPerDay;
    const std::int64_t first = -719'162 * per_day;
    const std::int64_t end = 2'932'897 * per_day;
    arrow::StringBuilder texts;
    for (std::int64_t row = 0; const auto written : dynamic_cast<const arrow::StringArray&>(*usual)) {
      const arrow::ArrayData& data = *values->data();
      const std::int64_t value =
          field.kind == Kind::date ? data.GetValues<std::int32_t>(1)[row++] : data.GetValues<std::int64_t>(1)[row++];
      if (!written || (first <= value && value < end)) {
        TRY(checked(texts.AppendOrNull(written)));
        continue;
      }
      const std::string own = postgres_time_text(value, field.kind);
      if (own.ends_with("infinity"))
        warnings_.insert(text("'{}' has times beyond PostgreSQL's range, which become infinite there", field.name));
      TRY(checked(texts.Append(own)));
    }
    return checked(texts.Finish());
  }

  // In COPY's text format.
  void add_value(std::string& lines, std::string_view value, const Field& field) {
    if (field.kind == Kind::binary) {
      lines += "\\\\x";
      for (const unsigned char byte : value) lines += text("{:02x}", byte);
      return;
    }
    constexpr std::string_view kSpecial = "\\\t\n\r";
    constexpr std::string_view kJsonNul = "\\u0000";
    const bool is_json = is_nested(field.kind);
    for (std::size_t at = 0; at < value.size(); ++at) {
      if (value[at] == '\0' || (is_json && value.substr(at).starts_with(kJsonNul))) {
        warnings_.insert(text("PostgreSQL cannot store the NUL character, so in '{}' it becomes U+FFFD", field.name));
        lines += "\uFFFD";
        at += is_json ? kJsonNul.size() - 1 : 0;
      } else if (is_json && value.substr(at).starts_with("\\\\")) {
        lines += R"(\\\\)";
        ++at;
      } else if (const std::size_t special = kSpecial.find(value[at]); special != std::string_view::npos) {
        lines += {'\\', std::string_view("\\tnr")[special]};
      } else {
        lines += value[at];
      }
    }
  }

  net::PostgresSession& session_;
  const Changes& changes_;
  std::set<std::string>& warnings_;
  std::string schema_;
  std::string table_;
  std::string deliveries_;
  std::string entry_;                         // The key of this flow's row in the table of deliveries, as SQL.
  bool is_new_ = false;                       // This delivery has made the table.
  std::map<std::string, std::string> names_;  // Of our columns, as the table spells them, quoted.
};

}  // namespace

Result<void> deliver_to_postgres(const PostgresTarget& target, const PostgresConnection& connection,
                                 const Changes& changes, std::set<std::string>& warnings) {
  TRY_ASSIGN(const auto session, net::PostgresSession::open(connection.url, std::chrono::minutes(10)));
  return Delivery(*session, target, changes, warnings).run();
}

}  // namespace freshet::connectors
