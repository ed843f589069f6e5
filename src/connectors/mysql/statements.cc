#include "connectors/mysql/statements.h"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <vector>

#include "base/text.h"

namespace freshet::connectors::mysql {
namespace {

using Effect = Statement::Effect;

bool is_in_word(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' || (c & 0x80) != 0;
}

// The size of the comment at the front of `rest`, or 0. One that starts with `/*!` is SQL to the server.
std::size_t comment_size(std::string_view rest) {
  if (rest.starts_with("/*") && !rest.starts_with("/*!")) return std::min(rest.find("*/"), rest.size() - 2) + 2;
  return rest.starts_with("#") || rest.starts_with("-- ") ? std::min(rest.find('\n'), rest.size()) : 0;
}

// Takes what is between the quote at the front and the next one that is not doubled.
std::string take_quoted(std::string_view& rest) {
  const char quote = rest.front();
  std::string inside;
  std::size_t at = 1;
  for (; at < rest.size() && (rest[at] != quote || rest.substr(at + 1).starts_with(quote)); ++at) {
    if (rest[at] == quote || (rest[at] == '\\' && quote == '\'' && at + 1 < rest.size())) ++at;
    inside += rest[at];
  }
  rest.remove_prefix(std::min(at + 1, rest.size()));
  return inside;
}

// The bare words in their order, with a quote for each string. They and the quoted names go into `names`.
std::vector<std::string> read_words(std::string_view rest, std::set<std::string>& names) {
  std::vector<std::string> bare;
  while (!rest.empty()) {
    const auto size = static_cast<std::size_t>(std::ranges::find_if_not(rest, is_in_word) - rest.begin());
    if (rest.starts_with("/*!")) {
      rest.remove_prefix(std::min(rest.find_first_not_of("0123456789", 3), rest.size()));
    } else if (rest.front() == '\'') {
      take_quoted(rest);
      bare.emplace_back("'");
    } else if (rest.front() == '`' || rest.front() == '"') {
      names.insert(fold_case(as_utf8(take_quoted(rest))));
    } else if (size > 0) {
      names.insert(bare.emplace_back(fold_case(as_utf8(rest.substr(0, size)))));
      rest.remove_prefix(size);
    } else {
      rest.remove_prefix(std::max<std::size_t>(1, comment_size(rest)));
    }
  }
  return bare;
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::contains(words, word);
}

// Adding or dropping an index changes no value, and neither does adding a column without a default. The catalog cannot
// tell of that default, because it may have been dropped since.
bool alters_values(const std::vector<std::string>& words) {
  const bool adds = std::ranges::contains(words, "add");
  for (std::size_t at = 0; at + 1 < words.size(); ++at) {
    if (adds && words[at] == "default" && words[at + 1] != "null") return true;
    if (is_among(words[at], {"modify", "change", "rename", "convert", "truncate", "exchange", "import", "discard"}))
      return true;
    if (words[at] == "drop" && !is_among(words[at + 1], {"index", "key", "foreign", "check", "constraint", "default"}))
      return true;
  }
  return false;
}

Effect effect_of(const std::vector<std::string>& words) {
  const std::string& verb = words[0];
  const std::string& object = words[1];
  if (verb == "xa")
    return object == "start"      ? Effect::xa_start
           : object == "commit"   ? Effect::xa_commit
           : object == "rollback" ? Effect::xa_rollback
                                  : Effect::none;
  if (verb == "rollback") return Effect::rollback;
  if (is_among(verb, {"savepoint", "release", "analyze", "optimize"})) return Effect::none;
  if (is_among(verb, {"insert", "update", "delete", "replace", "load", "select", "do", "call", "with"}))
    return Effect::rows;
  if (verb == "alter" && object == "table") return alters_values(words) ? Effect::unknown : Effect::definitions;
  if (verb == "drop")
    return is_among(object, {"table", "tables", "database", "schema"}) ? Effect::unknown : Effect::definitions;
  return is_among(verb, {"create", "alter", "grant", "revoke", "set", "flush"}) ? Effect::definitions : Effect::unknown;
}

}  // namespace

bool Statement::may_name(std::string_view database, const std::string& schema, const std::string& table) const {
  const bool names_schema = names.contains(fold_case(schema));
  if (names_schema && names.contains("drop") && (names.contains("database") || names.contains("schema"))) return true;
  // A statement has its session's character set, in which other letters than ASCII's may have other bytes.
  const auto is_ascii = [](const std::string& name) {
    return std::ranges::all_of(name, [](char c) { return (c & 0x80) == 0; });
  };
  const bool is_garbled =
      !is_ascii(table) && std::ranges::any_of(names, [](const std::string& name) { return name.contains("\\x"); });
  return (names_schema || same_name(database, schema)) && (is_garbled || names.contains(fold_case(table)));
}

Statement classify(std::string_view sql) {
  Statement statement;
  std::vector<std::string> words = read_words(sql, statement.names);
  words.resize(words.size() + 2);  // So that each word has a next one.
  statement.effect = effect_of(words);
  // The server writes these itself, as XA START X'61',X'',1.
  if (words[0] == "xa") statement.xid = sql.substr(std::min(sql.find("X'"), sql.size()));
  return statement;
}

}  // namespace freshet::connectors::mysql
