#include "codec/replication/text_rows.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <utility>

#include "base/calendar.h"
#include "base/text.h"
#include "codec/arrow/arrow_schema.h"

namespace freshet::codec {
namespace {

// The calendar repeats every 400 years.
constexpr std::int64_t kYearsInCycle = 400;
constexpr std::int64_t kDaysInCycle = 146'097;

// For a year before 1 or after 9999: the same text with a year near 2000, and the days that it was moved back by.
std::optional<std::pair<std::string, std::int64_t>> in_usual_years(std::string_view written) {
  const bool is_bc = written.ends_with(" BC");
  if (is_bc) written.remove_suffix(3);
  const std::string_view digits = written.substr(0, written.find('-'));
  const auto number = parse_number<std::int32_t>(digits);
  if (!number || *number < 1) return std::nullopt;
  const std::int64_t year = is_bc ? 1 - *number : *number;
  const std::int64_t usual = 2000 + (((year % kYearsInCycle) + kYearsInCycle) % kYearsInCycle);
  return std::pair(text("{}{}", usual, written.substr(digits.size())), (year - usual) / kYearsInCycle * kDaysInCycle);
}

bool add_distant_time(ColumnBuilder& column, std::string_view written) {
  const auto moved = in_usual_years(written);
  if (!moved) return false;
  const auto& [usual, days] = *moved;
  if (column.field().kind == Kind::date) {
    const auto day = parse_date(usual);
    const bool fits = day && std::in_range<std::int32_t>(*day + days);
    if (fits) column.add(static_cast<std::int32_t>(*day + days));
    return fits;
  }
  const auto time = parse_timestamp(usual);
  std::int64_t micros = 0;
  if (!time || __builtin_mul_overflow(days, kMicrosPerDay, &micros) ||
      __builtin_add_overflow(micros, time->micros, &micros))
    return false;
  column.add(micros);
  return true;
}

// Takes an array's next element, which is in quotes if it is empty or has a special character.
std::string take_element(std::string_view& rest) {
  std::string element;
  if (!rest.starts_with('"')) {
    element = rest.substr(0, rest.find_first_of(",}"));
    rest.remove_prefix(element.size());
    return element;
  }
  std::size_t at = 1;
  for (; at + 1 < rest.size() && rest[at] != '"'; ++at) element += rest[at] == '\\' ? rest[++at] : rest[at];
  rest.remove_prefix(std::min(at + 1, rest.size()));
  return element;
}

}  // namespace

TextRows::TextRows(Schema columns, std::vector<Spelling> spellings)
    : row_type_{.kind = Kind::structure, .children = std::move(columns)},
      spellings_(std::move(spellings)),
      rows_(row_type_, "") {
  for (const Spelling& spelling : spellings_) {
    auto& converter = converters_.emplace_back();
    if (spelling.encoding.empty()) continue;
    iconv_t opened = iconv_open("UTF-8", spelling.encoding == kMysqlLatin1 ? "CP1252" : spelling.encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(opened) != -1) converter.reset(opened);
  }
}

void TextRows::add(std::span<const LoggedValue> row) {
  const std::int64_t place = rows_.length();
  for (std::size_t index = 0; index < std::min(row.size(), spellings_.size()); ++index) {
    if (row[index].state != LoggedValue::State::given) continue;
    ColumnBuilder& column = rows_.children()[index];
    column.pad(place);
    if (add_value(index, column, row[index].text)) [[likely]]
      continue;
    column.truncate(place);
    rescued_.push_back({static_cast<std::int32_t>(place), column.field().name, std::string(row[index].text)});
  }
  rows_.end_struct();
}

BatchPtr TextRows::finish(std::vector<Rescue>& rescued) {
  rescued = std::exchange(rescued_, {});
  return rows_.finish_rows();
}

bool TextRows::add_value(std::size_t index, ColumnBuilder& column, std::string_view written) {
  switch (column.field().kind) {
    case Kind::string:
      if (!spellings_[index].encoding.empty()) return add_converted(index, column, written);
      column.add_bytes(written);
      return true;
    case Kind::boolean: column.add(written == "t"); return written == "t" || written == "f";
    case Kind::binary: return add_bytes(spellings_[index], column, written);
    case Kind::list: return add_array(index, column, written);
    case Kind::date:
    case Kind::timestamp:
    case Kind::timestamptz: return column.add_parsed(written) || add_distant_time(column, written);
    default: return column.add_parsed(written);
  }
}

// An array cannot be a list if it has a second dimension, or states its bounds because they do not start at 1.
bool TextRows::add_array(std::size_t index, ColumnBuilder& column, std::string_view written) {
  if (!written.starts_with('{') || written.starts_with("{{")) return false;
  ColumnBuilder& elements = column.children().front();
  for (std::string_view rest = written == "{}" ? "}" : written; rest != "}";) {
    if (rest.empty()) return false;
    rest.remove_prefix(1);
    const bool is_quoted = rest.starts_with('"');
    const std::string element = take_element(rest);
    if (!is_quoted && element == "NULL") {
      elements.pad(elements.length() + 1);
    } else if (!add_value(index, elements, element)) {
      return false;
    }
  }
  column.end_list();
  return true;
}

bool TextRows::add_bytes(const Spelling& spelling, ColumnBuilder& column, std::string_view written) {
  scratch_.assign(spelling.is_hex ? "" : written);
  if (spelling.is_hex && (!written.starts_with("\\x") || written.size() % 2 != 0)) return false;
  for (std::size_t at = 2; spelling.is_hex && at < written.size(); at += 2) {
    const char* const digits = &written[at];
    unsigned char byte = 0;
    if (std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) return false;
    scratch_ += static_cast<char>(byte);
  }
  if (std::ssize(scratch_) < spelling.padded_to) scratch_.resize(spelling.padded_to);
  column.add_bytes(scratch_);
  return true;
}

bool TextRows::add_converted(std::size_t index, ColumnBuilder& column, std::string_view written) {
  if (!converters_[index]) return false;
  scratch_.resize(4 * written.size());
  char* in = const_cast<char*>(written.data());
  char* out = scratch_.data();
  std::size_t unread = written.size();
  std::size_t room = scratch_.size();
  while (unread > 0 && iconv(converters_[index].get(), &in, &unread, &out, &room) == SIZE_MAX) {
    if (spellings_[index].encoding != kMysqlLatin1) return false;
    *out++ = '\xc2';
    *out++ = *in++;
    room -= 2;
    --unread;
  }
  column.add_bytes({scratch_.data(), out});
  return true;
}

}  // namespace freshet::codec
