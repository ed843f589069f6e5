#include "codec/json/walk.h"

#include <algorithm>

#include "codec/records/decoder.h"

namespace freshet::codec::json {
namespace {

bool take_digits(std::string_view& rest) {
  std::size_t count = 0;
  while (count < rest.size() && rest[count] >= '0' && rest[count] <= '9') ++count;
  rest.remove_prefix(count);
  return count > 0;
}

bool take_one_of(std::string_view& rest, std::string_view choices) {
  const bool found = !rest.empty() && std::ranges::any_of(choices, [&](char c) { return c == rest.front(); });
  if (found) rest.remove_prefix(1);
  return found;
}

simdjson::error_code skim_object(ondemand::value& value, bool& typed, int depth) {
  for (auto entry : value.get_object()) {
    ondemand::field member;
    WALK_TRY(std::move(entry).get(member));
    WALK_TRY(member.unescaped_key(kReplaceHalfCharacters).error());
    WALK_TRY(skim(member.value(), typed, depth + 1));
  }
  return simdjson::SUCCESS;
}

simdjson::error_code skim_array(ondemand::value& value, bool& typed, int depth) {
  for (auto entry : value.get_array()) {
    ondemand::value element;
    WALK_TRY(entry.get(element));
    WALK_TRY(skim(element, typed, depth + 1));
  }
  return simdjson::SUCCESS;
}

}  // namespace

bool is_number_token(std::string_view token) {
  if (is_not_finite(token)) return true;
  take_one_of(token, "-");
  if (!take_one_of(token, "0") && !take_digits(token)) return false;
  if (take_one_of(token, ".") && !take_digits(token)) return false;
  if (take_one_of(token, "eE")) {
    take_one_of(token, "+-");
    if (!take_digits(token)) return false;
  }
  return token.empty();
}

simdjson::error_code skim(ondemand::value& value, bool& typed, int depth) {
  if (depth > kMaxDepth) return simdjson::DEPTH_ERROR;
  Type type{};
  WALK_TRY(type_of(value, type));
  typed |= type != Type::object && type != Type::array && type != Type::null;
  switch (type) {
    case Type::object: return skim_object(value, typed, depth);
    case Type::array: return skim_array(value, typed, depth);
    case Type::null: return token_of(value) == "null" ? simdjson::SUCCESS : simdjson::N_ATOM_ERROR;
    case Type::string: return value.get_string(kReplaceHalfCharacters).error();
    case Type::boolean: return value.get_bool().error() == simdjson::SUCCESS ? simdjson::SUCCESS : simdjson::TAPE_ERROR;
    case Type::number: return is_number_token(token_of(value)) ? simdjson::SUCCESS : simdjson::NUMBER_ERROR;
    default: return simdjson::TAPE_ERROR;
  }
}

}  // namespace freshet::codec::json

namespace freshet::codec {

bool is_json(std::string_view written) {
  // Inside an array, a scalar is a value like any other.
  thread_local json::ondemand::parser parser;
  std::string wrapped = text("[{}]", written);
  json::ondemand::document document;
  if (parser.iterate(simdjson::pad(wrapped)).get(document) != simdjson::SUCCESS) return false;
  int count = 0;
  for (auto entry : document.get_array()) {
    json::ondemand::value value;
    bool typed = false;
    if (entry.get(value) != simdjson::SUCCESS || json::skim(value, typed) != simdjson::SUCCESS) return false;
    ++count;
  }
  return count == 1 && document.at_end();
}

}  // namespace freshet::codec
