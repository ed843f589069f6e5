#include "codec/json/plain_record.h"

#include <bit>
#include <charconv>
#include <cmath>

#include "codec/bytes/block.h"
#include "codec/bytes/short_number.h"
#include "codec/records/decoder.h"

namespace freshet::codec::json {
namespace {

static_assert(kRecordPadding > Block::kSize + sizeof(", "));

bool starts(const char* at, std::string_view word) { return std::string_view(at, word.size()) == word; }

// Python writes a blank after each colon and comma.
const char* past_blank(const char* at) {
  if (*at == ' ') [[unlikely]]
    ++at;
  return at;
}

// The first quote, backslash, control character or byte beyond ASCII. It may lie past `end`, and is null if far past.
[[gnu::always_inline]] inline const char* end_of_plain_text(const char* at, const char* end) {
  for (; at < end; at += Block::kSize) {
    const std::uint32_t marks = Block(at).where([](Bytes16 c) { return (c == '"') | (c == '\\') | (c < ' '); });
    if (marks != 0) return at + std::countr_zero(marks);
  }
  return nullptr;
}

bool add_text(Node& node, std::string_view content) {
  const bool takes_text = node.kind == Kind::string || node.kind == Kind::date || node.kind == Kind::timestamp ||
                          node.kind == Kind::timestamptz;
  return takes_text && node.column->add_parsed(content);
}

}  // namespace

bool PlainRecords::add(Node& root, std::string_view record) {
  end_ = record.data() + record.size();
  return record.starts_with('{') && add_struct(root, record.begin()) == end_;
}

[[gnu::always_inline]] inline const char* PlainRecords::add_value(Node& node, const char* at) {
  if (at >= end_) return nullptr;
  if (*at == '"') return add_string(node, at);
  if (*at == 'n') {
    if (!starts(at, "null") || node.column->field().required) return nullptr;
    node.column->pad(node.column->length() + 1);
    return at + 4;
  }
  if (node.kind == Kind::int64 || node.kind == Kind::float64) return add_number(node, at);
  if (node.kind == Kind::structure) return *at == '{' ? add_struct(node, at) : nullptr;
  if (node.kind == Kind::list) return *at == '[' ? add_list(node, at) : nullptr;
  const bool truth = *at == 't';
  if (node.kind != Kind::boolean || !(starts(at, "true") | starts(at, "false"))) return nullptr;
  node.column->add(truth);
  return at + 5 - static_cast<int>(truth);
}

const char* PlainRecords::add_struct(Node& node, const char* at) {
  if (node.children.empty()) return nullptr;
  const std::int64_t row = node.column->length();
  int* expected = &node.first_child;
  for (++at; *at != '}';) {
    if (at >= end_ || *at != '"') return nullptr;
    int index = *expected;
    if (node.children[index].key.is_at(at + 1)) [[likely]] {
      at += 1 + node.children[index].key.size();
    } else if (at = find_child(node, at + 1, index); at == nullptr) {
      return nullptr;
    }
    if (index >= 0) {
      Node& child = node.children[index];
      *expected = index;
      expected = &child.follower;
      if (*at != ':' || child.column->length() > row) return nullptr;
      child.column->pad(row);
      at = add_value(child, past_blank(at + 1));
    }
    if (at == nullptr || at >= end_) return nullptr;
    if (*at == '}') break;
    if (*at != ',') return nullptr;
    at = past_blank(at + 1);
    if (*at == '}') return nullptr;
  }
  if (node.has_required && node.missing_child(row) != nullptr) return nullptr;
  node.column->end_struct();
  return at + 1;
}

const char* PlainRecords::find_child(const Node& node, const char* at, int& index) const {
  const char* quote = end_of_plain_text(at, end_);
  while (quote != nullptr && *quote != '"') quote = end_of_plain_text(quote + (*quote == '\\' ? 2 : 1), end_);
  if (quote == nullptr || quote >= end_) return nullptr;
  const std::string_view key(at, quote + 1);
  index = node.by_key.find(key);
  if (index >= 0) return key.end();
  if (node.strangers.find(key) < 0 || *key.end() != ':') return nullptr;
  const char* value = past_blank(key.end() + 1);
  for (const std::string_view nothing : {"null", "[]", "{}"}) {
    if (starts(value, nothing)) return value + nothing.size();
  }
  return nullptr;
}

const char* PlainRecords::add_list(Node& node, const char* at) {
  if (*++at != ']') {
    for (;; at = past_blank(at + 1)) {
      at = add_value(node.children[0], at);
      if (at == nullptr || at >= end_) return nullptr;
      if (*at != ',') break;
    }
    if (*at != ']') return nullptr;
  }
  node.column->end_list();
  return at + 1;
}

[[gnu::always_inline]] inline const char* PlainRecords::add_string(Node& node, const char* at) {
  const char* const quote = end_of_plain_text(at + 1, end_);
  if (quote == nullptr || quote >= end_) return nullptr;
  if (*quote != '"') return add_unusual_string(node, at);
  if (node.kind != Kind::string) return add_text(node, {at + 1, quote}) ? quote + 1 : nullptr;
  node.column->add_padded_bytes({at + 1, quote});
  return quote + 1;
}

// One with escapes, or with characters beyond ASCII.
const char* PlainRecords::add_unusual_string(Node& node, const char* at) {
  bool has_escapes = false;
  const char* quote = at + 1;
  for (;;) {
    if (quote >= end_) return nullptr;
    const std::uint32_t marks =
        Block(quote).where([](Bytes16 c) { return (c == '"') | (c == '\\') | ((c >= 0) & (c < ' ')); });
    quote += std::countr_zero(marks);
    if (marks == 0) continue;
    if (*quote != '\\') break;
    has_escapes = true;
    quote += 2;
  }
  std::string_view content(at + 1, quote);
  if (quote >= end_ || *quote != '"' || !is_utf8(content)) return nullptr;
  if (has_escapes) {
    unescaped_.resize(std::max(unescaped_.size(), content.size() + kRecordPadding));
    auto* into = reinterpret_cast<std::uint8_t*>(unescaped_.data());
    if (parser_.unescape(reinterpret_cast<const std::uint8_t*>(at + 1), into).get(content) != simdjson::SUCCESS)
      return nullptr;
  }
  return add_text(node, content) ? quote + 1 : nullptr;
}

[[gnu::always_inline]] inline const char* PlainRecords::add_number(Node& node, const char* at) {
  const std::uint32_t marks = Block(at).where([](Bytes16 c) { return (c == ',') | ((c | ' ') == '}'); });  // Or `]`.
  const std::string_view token(at, std::countr_zero(marks));
  if (token.empty()) return nullptr;
  const ShortNumber number(token);
  if (node.kind == Kind::int64 && number.is_integer()) {
    node.column->add(number.integer());
  } else if (node.kind == Kind::float64 && number.is_number()) {
    node.column->add(number.real());
  } else if (!add_long_number(node, token)) {
    return nullptr;
  }
  return token.end();
}

// Only one that a double holds without losing a whole digit.
bool PlainRecords::add_long_number(Node& node, std::string_view token) {
  const auto read = [&](auto& number) {
    const auto [end, error] = std::from_chars(token.begin(), token.end(), number);
    return error == std::errc() && end == token.end() && number > -kMaxExactInteger && number < kMaxExactInteger;
  };
  if (!is_number_token(token)) return false;
  if (std::int64_t integer = 0; node.kind == Kind::int64) {
    if (!read(integer)) return false;
    node.column->add(integer);
    return true;
  }
  double real = 0;
  if (!read(real)) return false;
  node.column->add(real);
  if (!is_chosen(node.typing)) findings_.check_double(node.column->path(), token, real);
  return true;
}

}  // namespace freshet::codec::json
