#include "codec/json/columns.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <cmath>
#include <set>
#include <utility>

#include "base/calendar.h"
#include "base/decimal.h"
#include "codec/arrow/arrow_schema.h"
#include "codec/bytes/short_number.h"
#include "codec/json/inference.h"

#define READ(...)                                                     \
  do {                                                                \
    if (const simdjson::error_code code = (__VA_ARGS__)) [[unlikely]] \
      return unreadable(code);                                        \
  } while (false)
#define FIT(...)                                                      \
  do {                                                                \
    if (const Fit fit = (__VA_ARGS__); fit != Fit::fits) [[unlikely]] \
      return fit;                                                     \
  } while (false)

namespace freshet::codec::json {
namespace {

static_assert(kRecordPadding >= simdjson::SIMDJSON_PADDING);

constexpr std::size_t kMostIgnoredNames = 20;

// The layer under On-Demand's loops over objects and arrays. GCC copies those loops' results through memory in
// pieces that stall the processor, which costs a sixth of all ingestion time.
struct Cursor : ondemand::value {
  explicit Cursor(const ondemand::value& whole) : value(whole) {}
  explicit Cursor(const ondemand::value_iterator& at) : value(at) {}
  [[nodiscard]] const ondemand::value_iterator& iterator() const { return iter; }
};

// Whether a JSON string may hold a value of this field. Quotes around a number are taken off only where the user
// asked for the type, or where JSON has no other way to say it.
bool takes_string(const Field& field, std::string_view content) {
  switch (field.kind) {
    case Kind::boolean:
    case Kind::int32:
    case Kind::int64: return field.typing == Typing::hinted;
    case Kind::float32:
    case Kind::float64: return field.typing == Typing::hinted || is_not_finite(content);
    case Kind::decimal: return is_chosen(field.typing);
    case Kind::date:
    case Kind::timestamp:
    case Kind::timestamptz:
    case Kind::string:
    case Kind::json:
    case Kind::binary:
    case Kind::structure:
    case Kind::list:
    case Kind::map: return true;
  }
  std::unreachable();
}

bool is_exact_double(std::string_view integer) {
  const auto wide = parse_decimal(integer, kMaxDecimalDigits, 0);
  return wide && static_cast<Int128>(static_cast<double>(*wide)) == *wide;
}

// Whether a string, as JSON spells it, has a surrogate without its partner.
bool has_half_character(std::string_view token) {
  const auto surrogate_at = [&](std::size_t at, std::string_view second_digits) {
    return at + 3 < token.size() && token.substr(at, 2) == "\\u" && (token[at + 2] == 'd' || token[at + 2] == 'D') &&
           second_digits.contains(token[at + 3]);
  };
  constexpr std::string_view kHigh = "89abAB";
  constexpr std::string_view kLow = "cdefCDEF";
  constexpr std::size_t kEscapeSize = 6;
  for (std::size_t at = token.find('\\'); at != std::string_view::npos; at = token.find('\\', at + 2)) {
    if (surrogate_at(at, kLow)) return true;
    if (!surrogate_at(at, kHigh)) continue;
    at += kEscapeSize;
    if (!surrogate_at(at, kLow)) return true;
  }
  return false;
}

bool add_ticks(ColumnBuilder& column, std::string_view token) {
  const auto ticks = parse_number<std::int64_t>(token);
  std::int64_t micros = 0;
  if (!ticks || __builtin_mul_overflow(*ticks, column.field().tick_micros, &micros)) return false;
  if (column.field().kind == Kind::date) {
    column.add(static_cast<std::int32_t>(micros / kMicrosPerDay));
  } else {
    column.add(micros);
  }
  return true;
}

}  // namespace

using Fit = Columns::Fit;

std::string describe(simdjson::error_code code) {
  switch (code) {
    case simdjson::UTF8_ERROR: return "the text is not UTF-8; save it as UTF-8, or state its `encoding`";
    case simdjson::DEPTH_ERROR: return text("nested more than {} levels deep", kMaxDepth);
    case simdjson::UNCLOSED_STRING:
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT: return "not valid JSON: it does not end where its object ends";
    case simdjson::TRAILING_CONTENT: return "not valid JSON: more text follows the object";
    case simdjson::UNESCAPED_CHARS: return "not valid JSON: a string holds a raw control character";
    case simdjson::STRING_ERROR: return "not valid JSON: a string holds a bad escape";
    case simdjson::NUMBER_ERROR: return "not valid JSON: a number is malformed";
    default: return "not valid JSON: a comma, colon, quote or value is missing or out of place";
  }
}

Columns::Columns(ondemand::parser& parser, Schema schema, const Decoding& decoding, Findings& findings)
    : parser_(parser),
      root_field_{.kind = Kind::structure, .children = std::move(schema)},
      root_column_(root_field_, ""),
      root_(root_column_),
      extra_fields_(decoding.declared ? decoding.extra_fields : ExtraFields::add),
      rescues_(decoding.rescues),
      findings_(findings),
      plain_(parser, findings) {}

Fit Columns::append(std::string_view record) {
  const std::int64_t row = root_column_.length();
  rescued_.clear();
  odd_values_.clear();
  if (append_if_plain(record)) return Fit::fits;
  has_misfit_ = needs_growth_ = false;
  Fit fit = read_record(record);
  // A record that is refused whatever its scalars' types are has no say in choosing them.
  if (fit == Fit::misfit || fit == Fit::unreadable) [[unlikely]]
    odd_values_.clear();
  if (has_misfit_ || needs_growth_) [[unlikely]]
    fit = has_misfit_ ? Fit::misfit : Fit::grows;
  if (fit != Fit::fits) root_column_.truncate(row);
  return fit;
}

inline bool Columns::append_if_plain(std::string_view record) {
  constexpr int kLongestPause = 256;
  if (pause_ > 0) {
    --pause_;
    return false;
  }
  const std::int64_t row = root_column_.length();
  if (plain_.add(root_, record)) {
    next_pause_ = 0;
    return true;
  }
  root_column_.truncate(row);
  pause_ = std::exchange(next_pause_, std::min((2 * next_pause_) + 1, kLongestPause));
  return false;
}

std::shared_ptr<arrow::RecordBatch> Columns::finish() { return root_column_.finish_rows(); }

Fit Columns::read_record(std::string_view record) {
  has_escapes_ = record.contains('\\');
  if (!record.starts_with('{') && !trim(record).starts_with('{')) {
    return refuse(Fit::unreadable,
                  text("a record must be a JSON object (see `format`), but this is: {}", excerpt(record, 30)));
  }
  ondemand::value value;
  READ(parser_.iterate(record.data(), record.size(), record.size() + kRecordPadding).get(document_));
  READ(document_.get_value().get(value));
  FIT(read_struct(root_, value));
  return document_.at_end() ? Fit::fits : unreadable(simdjson::TRAILING_CONTENT);
}

inline Fit Columns::read_value(Node& node, ondemand::value& value) {
  Type type{};
  READ(value.type().get(type));
  if (node.kind == Kind::json) [[unlikely]]
    return read_other(node, value, type);
  if (type == Type::string) return read_string(node, value);
  if (type == Type::number) return read_number(node, value);
  if (type == Type::object && node.kind == Kind::structure) return read_struct(node, value);
  if (type == Type::array && node.kind == Kind::list) return read_list(node, value);
  if (type == Type::object && node.kind == Kind::map) return read_map(node, value);
  if (bool truth = false; node.kind == Kind::boolean && value.get_bool().get(truth) == simdjson::SUCCESS) {
    node.column->add(truth);
    return Fit::fits;
  }
  return read_other(node, value, type);
}

Fit Columns::read_struct(Node& node, ondemand::value& value) {
  const std::int64_t row = node.column->length();
  int* expected = &node.first_child;
  ondemand::value_iterator object = Cursor(std::as_const(value)).iterator();
  for (auto more = object.start_object(); more.error() || more.value_unsafe(); more = object.has_next_field()) {
    ondemand::raw_json_string spelled;
    READ(more.error());
    READ(object.field_key().get(spelled));
    READ(object.field_value());
    const char* key = spelled.raw();
    Cursor content(object.child());
    if (node.children.empty() || !node.children[*expected].key.is_at(key)) {
      int index = 0;
      FIT(find_child(node, key, content, index));
      if (index < 0) {
        READ(object.skip_child());
        continue;
      }
      *expected = index;
    }
    Node& child = node.children[*expected];
    if (child.column->length() > row) [[unlikely]]
      return given_twice(child);
    child.column->pad(row);
    FIT(read_value(child, content));
    READ(object.skip_child());
    expected = &child.follower;
  }
  if (const Node* missing = node.has_required ? node.missing_child(row) : nullptr)
    return refuse(Fit::misfit, text("'{}' is missing, but is declared `not null`", missing->column->path()));
  node.column->end_struct();
  return Fit::fits;
}

// A key that is no child's is dealt with here, and leaves `index` negative.
Fit Columns::find_child(Node& node, const char* raw_key, ondemand::value& value, int& index) {
  const std::string_view key = SpelledKeys::key_at(raw_key);
  index = node.by_key.find(key);
  if (index >= 0) return Fit::fits;
  std::string unescaped(key.size() + kRecordPadding, '\0');
  auto* into = reinterpret_cast<std::uint8_t*>(unescaped.data());
  std::string_view name;
  READ(parser_.unescape(reinterpret_cast<const std::uint8_t*>(raw_key), into, kReplaceHalfCharacters).get(name));
  const auto folded = node.by_folded_name.find(fold_case(column_name(name)));
  index = folded == node.by_folded_name.end() ? -1 : folded->second;
  if (index < 0) {
    node.strangers.add(key, 0);
    return read_extra(node, name, value);
  }
  node.children[index].key = ExpectedKey(key);
  node.by_key.add(key, index);
  return Fit::fits;
}

Fit Columns::given_twice(const Node& node) {
  return refuse(Fit::misfit, text("'{}' is given twice; names match without regard to case", node.column->path()));
}

Fit Columns::read_list(Node& node, ondemand::value& value) {
  ondemand::value_iterator array = Cursor(std::as_const(value)).iterator();
  for (auto more = array.start_array(); more.error() || more.value_unsafe(); more = array.has_next_element()) {
    READ(more.error());
    Cursor element(array.child());
    FIT(read_value(node.children[0], element));
    READ(array.skip_child());
  }
  node.column->end_list();
  return Fit::fits;
}

Fit Columns::read_map(Node& node, ondemand::value& value) {
  std::set<std::string_view> keys;
  for (auto entry : value.get_object()) {
    ondemand::field member;
    std::string_view key;
    READ(std::move(entry).get(member));
    READ(member.unescaped_key(kReplaceHalfCharacters).get(key));
    if (!keys.insert(key).second) {
      return refuse(Fit::misfit, text("'{}' has the key '{}' twice", node.column->path(), excerpt(key)));
    }
    if (!node.children[0].column->add_parsed(key)) return misfit(node.children[0], key);
    FIT(read_value(node.children[1], member.value()));
  }
  node.column->end_list();
  return Fit::fits;
}

inline Fit Columns::read_string(Node& node, ondemand::value& value) {
  // Most strings have no escapes, and need no copy before the one into their column.
  std::string_view content = value.raw_json_token();
  const bool plain = content.size() >= 2 && content.back() == '"' && !(has_escapes_ && content.contains('\\'));
  if (plain) {
    content = content.substr(1, content.size() - 2);
    READ(value.get_raw_json_string().error());
  } else {
    FIT(read_escaped(node, value, content));
  }
  if (node.kind == Kind::string) [[likely]] {
    node.column->add_bytes(content);
    return Fit::fits;
  }
  if (takes_string(node.column->field(), content) && node.column->add_parsed(content)) return Fit::fits;
  return pass_misfit(node, kind_of_string(content), content, text("\"{}\"", excerpt(content)));
}

Fit Columns::read_escaped(const Node& node, ondemand::value& value, std::string_view& content) {
  const std::string_view token = token_of(value);
  READ(value.get_string(kReplaceHalfCharacters).get(content));
  const std::string& path = node.column->path();
  if (content.contains("\ufffd") && has_half_character(token) && !findings_.changed.contains(path)) {
    findings_.changed[path] =
        text("the column '{}' has half a character in {}, which is stored as U+FFFD", excerpt(path), excerpt(token));
  }
  return Fit::fits;
}

// The parser passes over a value that it was not asked for.
inline Fit Columns::read_number(Node& node, ondemand::value& value) {
  const ShortNumber number(value.raw_json_token());
  if (node.kind == Kind::int64 && number.is_integer()) {
    node.column->add(number.integer());
  } else if (node.kind == Kind::float64 && number.is_number()) {
    node.column->add(number.real());
  } else {
    return read_long_number(node, value);
  }
  return Fit::fits;
}

Fit Columns::read_long_number(Node& node, ondemand::value& value) {
  if (std::int64_t integer = 0; node.kind == Kind::int64 && value.get_int64().get(integer) == simdjson::SUCCESS) {
    if (node.typing == Typing::widening && (integer > kMaxExactInteger || integer < -kMaxExactInteger)) [[unlikely]] {
      return Fit::grows;
    }
    node.column->add(integer);
    return Fit::fits;
  }
  const std::string_view token = token_of(value);
  if (double real = 0; node.kind == Kind::float64 && value.get_double().get(real) == simdjson::SUCCESS &&
                       std::abs(real) < static_cast<double>(kMaxExactInteger)) {
    node.column->add(real);
    if (!is_chosen(node.typing)) findings_.check_double(node.column->path(), token, real);
    return Fit::fits;
  }
  return read_unusual_number(node, token);
}

Fit Columns::read_unusual_number(Node& node, std::string_view token) {
  if (!is_number_token(token)) return unreadable(simdjson::NUMBER_ERROR);
  const bool integer = is_integer_token(token);
  if (node.typing == Typing::widening && !integer) return Fit::grows;
  const bool would_round = node.kind == Kind::float64 && !is_chosen(node.typing) && integer && !is_exact_double(token);
  const bool added = node.column->field().tick_micros > 0 ? add_ticks(*node.column, token)
                                                          : !would_round && node.column->add_parsed(token);
  if (!added) return pass_misfit(node, Kind::float64, token, token);
  note_kind(node, Kind::float64);
  if (node.kind == Kind::float64 && !is_chosen(node.typing) && !integer)
    findings_.check_double(node.column->path(), token, parse_number<double>(token).value_or(0));
  return Fit::fits;
}

// Nulls, values kept as JSON text, and values of another shape than their column.
Fit Columns::read_other(Node& node, ondemand::value& value, Type type) {
  const char* begin = value.raw_json_token().data();
  std::string_view source = token_of(value);
  if (node.kind != Kind::json && is_not_finite(source)) return read_unusual_number(node, source);
  bool typed = false;
  READ(skim(value, typed));
  if (type == Type::object || type == Type::array) {
    const char* end = nullptr;
    READ(document_.current_location().get(end));
    source = trim({begin, end});
  }

  if (type != Type::null && (node.kind == Kind::json || (node.kind == Kind::string && type == Type::boolean))) {
    node.column->add_bytes(source);
    note_kind(node, Kind::boolean);
    return Fit::fits;
  }
  if (type == Type::boolean) return pass_misfit(node, Kind::boolean, source, source);
  // [] and {} have no type yet, so records that had them before their column got its type must still fit.
  if (type != Type::null && (typed || node.typing == Typing::declared))
    return rescue(node, source) ? Fit::fits : misfit(node, source);
  if (node.column->field().required) {
    return refuse(Fit::misfit, text("'{}' is null, but is declared `not null`", node.column->path()));
  }
  node.column->pad(node.column->length() + 1);
  return Fit::fits;
}

Fit Columns::read_extra(const Node& parent, std::string_view name, ondemand::value& value) {
  const bool closed = parent.typing == Typing::hinted;
  const auto path = [&] { return excerpt(child_path(parent.column->path(), name)); };
  bool typed = false;
  READ(skim(value, typed));
  if (!typed) return Fit::fits;
  if (closed) return refuse(Fit::misfit, text("'{}' is not in its struct under `columns:`; add it there", path()));
  needs_growth_ |= extra_fields_ == ExtraFields::add;
  if (needs_growth_) return Fit::fits;
  if (extra_fields_ == ExtraFields::invalid) {
    return refuse(Fit::misfit, text("'{}' is not in the declared schema; declare it, or set `extra_fields`", path()));
  }
  if (findings_.ignored.size() < kMostIgnoredNames) findings_.ignored.insert(path());
  return Fit::fits;
}

Fit Columns::refuse(Fit fit, std::string problem) {
  if (!has_misfit_) problem_ = std::move(problem);
  return fit;
}

Fit Columns::unreadable(simdjson::error_code code) { return refuse(Fit::unreadable, describe(code)); }

bool Columns::rescue(const Node& node, std::string_view value) {
  if (!rescues_ || node.column->field().required) return false;
  rescued_.push_back({.path = node.column->path(), .value = std::string(value)});
  node.column->pad(node.column->length() + 1);
  return true;
}

void Columns::note_kind(const Node& node, Kind kind) {
  KindTally kinds;
  const bool is_odd = &kinds.of(kind) != &kinds.of(node.kind);
  if (is_odd && node.kind <= Kind::string && !is_chosen(node.typing)) odd_values_.push_back({node.column, kind});
}

Fit Columns::pass_misfit(const Node& node, Kind kind, std::string_view value, std::string_view as_written) {
  note_kind(node, kind);
  if (rescue(node, value)) return Fit::fits;
  if (!has_misfit_) misfit(node, as_written);
  has_misfit_ = true;
  node.column->pad(node.column->length() + 1);
  return Fit::fits;
}

Fit Columns::misfit(const Node& node, std::string_view value) {
  const std::string& path = node.column->path();
  const bool nested = is_nested(node.kind) || value.starts_with('[') || value.starts_with('{');
  const bool in_list = node.column->field().name == "element";
  const std::string fix = node.typing == Typing::declared ? "correct the record or the declared schema"
                                                          : text("`columns: {{{}: {}}}` would admit it", path,
                                                                 nested || in_list ? "json" : "string");
  return refuse(Fit::misfit, text("'{}' is of type {}, which cannot hold {}; {}", path,
                                  excerpt(type_name(node.column->field())), excerpt(value), fix));
}

}  // namespace freshet::codec::json
