#include "connectors/postgres/column_types.h"

#include <algorithm>

#include "base/decimal.h"
#include "base/text.h"

namespace freshet::connectors::postgres {
namespace {

// An enum's facts are its labels, and a composite type's one fact is its fields. Both are given as digests.
constexpr std::string_view kTypesSql = R"(
  SELECT t.oid, nullif(t.typbasetype, 0), t.typtypmod,
         (SELECT e.oid FROM pg_type e WHERE e.oid = t.typelem AND e.typarray = t.oid AND e.typdelim = ','),
         concat_ws(' ', nullif(t.typbasetype, 0), nullif(t.typelem, 0), fields.types,
                   (SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid))),
         concat_ws(' ', left(md5(fields.shape), 12),
                   (SELECT string_agg(left(md5(oid || '=' || enumlabel), 12), ' ' ORDER BY oid) FROM pg_enum WHERE enumtypid = t.oid))
  FROM pg_type t,
       LATERAL (SELECT string_agg(atttypid::text, ' ') AS types, string_agg(attnum || ':' || atttypid, ' ' ORDER BY attnum) AS shape
                FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped) fields
  WHERE t.oid IN ({}))";

// Without bounds, or with a scale that no lake has, a number stays text.
std::string numeric_type(int modifier) {
  constexpr int kHeaderSize = 4;
  const int precision = (modifier - kHeaderSize) >> 16;
  const int scale = (modifier - kHeaderSize) & 0xffff;
  return modifier < kHeaderSize || precision > kMaxDecimalDigits || scale > precision
             ? "string"
             : text("decimal({},{})", precision, scale);
}

// By the OIDs of pg_type.dat, which never change.
std::string scalar_type(const std::string& oid, int modifier) {
  static const std::map<std::string, std::string> kTypes{
      {"16", "boolean"}, {"17", "binary"},      {"20", "long"},         {"21", "int"},
      {"23", "int"},     {"26", "long"},        {"700", "float"},       {"701", "double"},
      {"1082", "date"},  {"1114", "timestamp"}, {"1184", "timestamptz"}};
  if (oid == "1700") return numeric_type(modifier);
  return kTypes.contains(oid) ? kTypes.at(oid) : "string";
}

}  // namespace

Result<ColumnTypes> ColumnTypes::load(net::PostgresSession& session, const std::vector<std::string>& oids) {
  ColumnTypes known;
  for (std::vector<std::string> wanted = oids; !wanted.empty();) {
    TRY_ASSIGN(const Rows rows, select(session, text(kTypesSql, join(wanted, ","))));
    wanted.clear();
    for (const std::vector<std::string>& row : rows) {
      known.types_[row[0]] = {row[1], parse_number<int>(row[2]).value_or(-1), row[3], words_of(row[4]),
                              words_of(row[5])};
      wanted.append_range(words_of(row[4]));
    }
    std::erase_if(wanted, [&](const std::string& oid) { return known.types_.contains(oid); });
  }
  return known;
}

void ColumnTypes::describe(const std::string& oid, int modifier, SourceColumn& column) const {
  column.type = lake_type(oid, modifier, /*may_be_list=*/true);
  column.spelling.is_hex = column.type.contains("binary");
  add_facts(oid, column.facts);
}

std::string ColumnTypes::lake_type(const std::string& oid, int modifier, bool may_be_list) const {
  const auto type = types_.find(oid);
  if (type == types_.end()) return "string";
  if (!type->second.base.empty()) return lake_type(type->second.base, type->second.base_modifier, may_be_list);
  if (type->second.element.empty() || !may_be_list) return scalar_type(oid, modifier);
  return text("list<{}>", lake_type(type->second.element, modifier, /*may_be_list=*/false));
}

void ColumnTypes::add_facts(const std::string& oid, std::vector<std::string>& facts) const {
  if (!types_.contains(oid)) return;
  facts.append_range(types_.at(oid).facts);
  for (const std::string& part : types_.at(oid).parts) add_facts(part, facts);
}

}  // namespace freshet::connectors::postgres
