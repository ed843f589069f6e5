#include "connectors/mysql/catalog.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/decimal.h"
#include "base/text.h"

namespace freshet::connectors::mysql {
namespace {

constexpr const char* kTablesSql = R"(
  SELECT table_schema, table_name, engine FROM information_schema.tables
  WHERE table_type = 'BASE TABLE' AND table_schema NOT IN ('mysql', 'sys', 'performance_schema', 'information_schema')
  ORDER BY 1, 2)";

// A column that may not be null, or has a default, or is computed, gives a value to the rows from before it.
constexpr std::string_view kColumnsSql = R"(
  SELECT table_schema, table_name, column_name, data_type, column_type, character_set_name, numeric_precision,
         numeric_scale, character_octet_length, is_nullable = 'NO' OR column_default IS NOT NULL OR extra <> '', privileges
  FROM information_schema.columns WHERE table_schema IN ({}) ORDER BY ordinal_position)";

constexpr std::string_view kKeysSql = R"(
  SELECT table_schema, table_name, column_name FROM information_schema.key_column_usage
  WHERE constraint_name = 'PRIMARY' AND table_schema IN ({}) ORDER BY ordinal_position)";

// From 9.6 on, the server carries out a cascade itself, and logs it, unless that is turned off.
constexpr const char* kLogsCascadesSql =
    "SHOW VARIABLES WHERE variable_name = 'innodb_native_foreign_keys' AND value = 'OFF'";
constexpr std::string_view kCascadesSql = R"(
  SELECT DISTINCT constraint_schema, table_name, referenced_table_name FROM information_schema.referential_constraints
  WHERE constraint_schema IN ({}) AND (update_rule IN ('CASCADE', 'SET NULL') OR delete_rule IN ('CASCADE', 'SET NULL')))";

// As iconv names it. Nothing if it has none that is known to agree with MySQL's.
std::optional<std::string> encoding_of(const std::string& character_set) {
  static const std::map<std::string, std::string> kEncodings{{"", ""},
                                                             {"utf8mb4", ""},
                                                             {"utf8mb3", ""},
                                                             {"utf8", ""},
                                                             {"ascii", ""},
                                                             {"binary", ""},
                                                             {"latin1", std::string(codec::kMysqlLatin1)},
                                                             {"latin2", "ISO-8859-2"},
                                                             {"latin5", "ISO-8859-9"},
                                                             {"latin7", "ISO-8859-13"},
                                                             {"greek", "ISO-8859-7"},
                                                             {"hebrew", "ISO-8859-8"},
                                                             {"cp850", "CP850"},
                                                             {"cp866", "CP866"},
                                                             {"cp1250", "CP1250"},
                                                             {"cp1251", "CP1251"},
                                                             {"cp1256", "CP1256"},
                                                             {"cp1257", "CP1257"},
                                                             {"koi8r", "KOI8-R"},
                                                             {"koi8u", "KOI8-U"},
                                                             {"tis620", "TIS-620"},
                                                             {"ucs2", "UCS-2BE"},
                                                             {"utf16", "UTF-16BE"},
                                                             {"utf16le", "UTF-16LE"},
                                                             {"utf32", "UTF-32BE"},
                                                             {"gb2312", "EUC-CN"},
                                                             {"gbk", "GBK"},
                                                             {"gb18030", "GB18030"},
                                                             {"big5", "BIG5"},
                                                             {"euckr", "CP949"},
                                                             {"cp932", "CP932"},
                                                             {"sjis", "CP932"},
                                                             {"ujis", "EUC-JP"}};
  return kEncodings.contains(character_set) ? std::optional(kEncodings.at(character_set)) : std::nullopt;
}

std::string lake_type(const std::string& type, bool is_unsigned, int precision, int scale) {
  constexpr const char* kUnsigned64 = "decimal(20,0)";
  static const std::map<std::string, std::string> kTypes{
      {"tinyint", "int"},           {"smallint", "int"},  {"mediumint", "int"}, {"year", "int"},
      {"float", "float"},           {"double", "double"}, {"date", "date"},     {"datetime", "timestamp"},
      {"timestamp", "timestamptz"}, {"time", "string"},   {"char", "string"},   {"varchar", "string"},
      {"enum", "string"},           {"set", "string"},    {"json", "string"}};
  if (type == "int") return is_unsigned ? "long" : "int";
  if (type == "bigint") return is_unsigned ? kUnsigned64 : "long";
  if (type == "bit") return precision == 64 ? kUnsigned64 : "long";
  if (type == "decimal") return precision > kMaxDecimalDigits ? "string" : text("decimal({},{})", precision, scale);
  if (type.ends_with("text")) return "string";
  return kTypes.contains(type) ? kTypes.at(type) : "binary";
}

// `row` is one of kColumnsSql.
void add_column(const std::vector<std::string>& row, const std::string& user, SourceTable& table) {
  const auto number = [&](std::size_t at) { return parse_number<int>(row[at]).value_or(0); };
  const std::string& name = row[2];
  const std::string& type = row[3];
  const std::string& character_set = row[5];
  const std::string& privileges = row[10];
  const auto encoding = encoding_of(character_set);
  table.columns.push_back(
      {.name = name,
       .type = lake_type(type, row[4].contains(" unsigned"), number(6), number(7)),
       .spelling = {.padded_to = type == "binary" ? number(8) : 0, .encoding = encoding.value_or("")},
       .logged_as = name,
       .identity = type + " " + character_set,
       .fills_old_rows = row[9] == "1"});
  if (!encoding)
    table.problem = text("Freshet does not know {}, the character set of its column '{}'; convert that to utf8mb4",
                         character_set, name);
  if (!privileges.contains("select"))
    table.problem = text("the user may not read it; run GRANT SELECT ON {} TO {}", quoted_name(table), user);
}

Result<void> warn_of_cascades(net::MysqlSession& session, const std::string& schemas, const DatabaseOptions& options,
                              DatabaseCatalog& catalog) {
  TRY_ASSIGN(const net::MysqlRows logs_cascades, session.run(kLogsCascadesSql));
  if (!logs_cascades.empty()) return {};
  TRY_ASSIGN(const net::MysqlRows rows, session.run(text(kCascadesSql, schemas)));
  for (const std::vector<std::string>& row : rows) {
    if (!options.covers(row[0] + "." + row[1])) continue;
    catalog.warnings.push_back(
        text("{}.{} will miss the changes that cascade to it from {}, because this MySQL does not log them; use 9.6 or "
             "later, or have the application make them",
             row[0], row[1], row[2]));
  }
  return {};
}

}  // namespace

Result<DatabaseCatalog> read_tables(net::MysqlSession& session, const DatabaseOptions& options, bool is_followed) {
  DatabaseCatalog catalog;
  std::map<std::pair<std::string, std::string>, SourceTable> tables;
  std::set<std::string> schemas;
  TRY_ASSIGN(const net::MysqlRows listed, session.run(kTablesSql));
  for (const std::vector<std::string>& row : listed) {
    SourceTable table{.schema = row[0], .table = row[1], .log_id = row[0] + "." + row[1]};
    if (!options.covers(table.name())) continue;
    if (is_followed && row[2] != "InnoDB")
      table.problem =
          text("its engine {} has no transactions; run ALTER TABLE {} ENGINE = InnoDB", row[2], quoted_name(table));
    schemas.insert(net::mysql_string(row[0]));
    tables.emplace(std::pair(row[0], row[1]), std::move(table));
  }
  TRY_ASSIGN(const std::string user, current_user(session));
  if (tables.empty()) {
    catalog.warnings.push_back(text("the user sees no table that {} names; it needs GRANT SELECT ON the database TO {}",
                                    join(options.patterns, " or "), user));
    return catalog;
  }
  const std::string named = join(std::vector(schemas.begin(), schemas.end()), ", ");
  TRY_ASSIGN(const net::MysqlRows columns, session.run(text(kColumnsSql, named)));
  for (const std::vector<std::string>& row : columns) {
    if (const auto table = tables.find({row[0], row[1]}); table != tables.end()) add_column(row, user, table->second);
  }
  TRY_ASSIGN(const net::MysqlRows keys, session.run(text(kKeysSql, named)));
  for (const std::vector<std::string>& row : keys) {
    if (const auto table = tables.find({row[0], row[1]}); table != tables.end()) table->second.key.push_back(row[2]);
  }
  if (is_followed) TRY(warn_of_cascades(session, named, options, catalog));
  for (auto& [name, table] : tables) catalog.tables.push_back(std::move(table));
  return catalog;
}

Result<std::string> current_user(net::MysqlSession& session) {
  TRY_ASSIGN(const net::MysqlRows rows, session.run("SELECT current_user()"));
  const std::string& account = rows.at(0).at(0);
  const std::size_t at = account.rfind('@');
  return net::mysql_name(account.substr(0, at)) + "@" + net::mysql_name(account.substr(at + 1));
}

}  // namespace freshet::connectors::mysql
