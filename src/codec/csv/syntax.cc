#include "codec/csv/syntax.h"

#include <algorithm>
#include <bit>

#include "codec/bytes/block.h"
#include "codec/bytes/find_any.h"
#include "codec/records/decoder.h"

namespace freshet::codec::csv {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

// The quote that closes the one at `open`, or kNone.
std::size_t closing_quote(const Dialect& dialect, std::string_view rest, std::size_t open) {
  for (std::size_t at = open + 1; at < rest.size(); ++at) {
    at = find_any(rest, at, dialect.quote, dialect.escape);
    if (at == kNone) break;
    const char c = rest[at];
    const bool escapes = c == dialect.escape && at + 1 < rest.size() &&
                         (rest[at + 1] == dialect.quote || rest[at + 1] == dialect.escape);
    if (escapes) {
      ++at;
    } else if (c == dialect.quote) {
      return at;
    }
  }
  return kNone;
}

bool starts_field(const Dialect& dialect, std::string_view row, std::size_t at) {
  while (dialect.skips_spaces && at > 0 && row[at - 1] == ' ') --at;
  return at == 0 || row[at - 1] == dialect.delimiter;
}

// The first `wanted` from `at` on that no escape stands before, or kNone.
std::size_t find_unescaped(const Dialect& dialect, std::string_view rest, char wanted, std::size_t at) {
  for (; at < rest.size() && rest[at] != wanted; ++at) {
    if (rest[at] == dialect.escape) ++at;
  }
  return at < rest.size() ? at : kNone;
}

std::size_t end_of_escaped_row(const Dialect& dialect, std::string_view rest) {
  for (std::size_t at = 0; at < rest.size(); ++at) {
    if (rest[at] == dialect.line_end) return at;
    if (rest[at] == dialect.escape) {
      ++at;
    } else if (rest[at] == dialect.quote && dialect.quote != '\0' && starts_field(dialect, rest, at)) {
      at = std::min(closing_quote(dialect, rest, at), rest.size());
    }
  }
  return kNone;
}

}  // namespace

std::size_t end_of_row(const Dialect& dialect, std::string_view rest) {
  std::size_t end = dialect.escapes_anywhere ? end_of_escaped_row(dialect, rest) : rest.find(dialect.line_end);
  for (std::size_t at = 0; end != kNone && dialect.quote != '\0' && !dialect.escapes_anywhere; ++at) {
    at = rest.substr(0, end).find(dialect.quote, at);
    if (at == kNone) break;
    if (!starts_field(dialect, rest, at)) continue;
    at = closing_quote(dialect, rest, at);
    if (at > end) end = rest.find(dialect.line_end, at);
  }
  while (end != kNone && end > 0 && rest[end - 1] == '\r') --end;
  return end;
}

bool is_blank_row(const Dialect& dialect, std::string_view row) {
  int quotes = 0;
  return std::ranges::all_of(row, [&](char c) {
    if (c == dialect.delimiter) quotes = 0;
    return c == dialect.delimiter || c == ' ' || c == '\t' || c == '\r' || (c == dialect.quote && ++quotes <= 2);
  });
}

bool Splitter::split(std::string_view row) { return split_plain(row) || split_any(row); }

bool Splitter::split_plain(std::string_view row) {
  if (row.size() < Block::kSize || dialect_.skips_spaces || dialect_.escapes_anywhere) return false;
  const char delimiter = dialect_.delimiter;
  const char quote = dialect_.quote;
  const char escape = dialect_.escape;
  cells_.clear();
  const char* begin = row.begin();
  int quotes = 0;  // In the cell so far.
  const auto end_cell = [&] [[gnu::always_inline]] (const char* end) {
    if (quotes != 0 && (quotes != 2 || quote == '\0' || *begin != quote || end[-1] != quote)) return false;
    cells_.emplace_back(begin + (quotes / 2), end - (quotes / 2));
    begin = end + 1;
    quotes = 0;
    return true;
  };
  for (std::size_t done = 0; done < row.size(); done += Block::kSize) {
    // The last block starts early, so as not to read past the row.
    const std::size_t start = std::min(done, row.size() - Block::kSize);
    const auto is_mark = [&](Bytes16 c) { return (c == delimiter) | (c == quote) | (c == escape); };
    for (auto marks = Block(&row[start]).where(is_mark) >> (done - start); marks != 0; marks &= marks - 1) {
      const char* mark = &row[done + std::countr_zero(marks)];
      if (*mark == quote) {
        ++quotes;
      } else if (*mark == escape || (quotes != 1 && !end_cell(mark))) {
        return false;
      }
    }
  }
  return end_cell(row.end());
}

bool Splitter::split_any(std::string_view row) {
  cells_.clear();
  unescaped_.clear();
  unescaped_.reserve(row.size() + kRecordPadding);  // So that cells can point into it as it fills.
  for (std::size_t at = 0;; ++at) {
    while (dialect_.skips_spaces && at < row.size() && row[at] == ' ') ++at;
    const std::size_t begin = at;
    if (at < row.size() && row[at] == dialect_.quote && dialect_.quote != '\0') {
      at = closing_quote(dialect_, row, begin);
      if (at == kNone) return false;
      cells_.push_back(unescape(row.substr(begin + 1, at - begin - 1)));
      for (++at; at < row.size() && row[at] != dialect_.delimiter; ++at) {
        if (row[at] != ' ') return false;
      }
    } else if (dialect_.escapes_anywhere) {
      at = std::min(find_unescaped(dialect_, row, dialect_.delimiter, at), row.size());
      const std::string_view cell = row.substr(begin, at - begin);
      cells_.push_back(cell.size() == 2 && cell[0] == dialect_.escape && cell[1] == 'N' ? "" : unescape(cell));
    } else {
      at = std::min(find_any(row, at, dialect_.delimiter), row.size());
      cells_.push_back(row.substr(begin, at - begin));
    }
    if (at == row.size()) return true;
  }
}

// What an escape stands for, together with the first character of `rest`. Nothing if it is only itself, as in C:\temp.
std::optional<char> Splitter::escaped_by(std::string_view rest) const {
  if (rest.empty()) return std::nullopt;
  const char next = rest.front();
  if (next == dialect_.quote || next == dialect_.escape) return next;
  if (!dialect_.escapes_anywhere) return std::nullopt;
  if (next == dialect_.delimiter || next == '\n' || next == '\r') return next;
  // The programs that write letters for control characters put tabs between their fields.
  constexpr std::string_view kLetters = "0bfnrtvZ";
  constexpr std::string_view kControls("\0\b\f\n\r\t\v\x1a", kLetters.size());
  const bool is_nul = next == '0' && rest.find_first_of("0123456789", 1) != 1;
  const std::size_t letter = dialect_.delimiter == '\t' || is_nul ? kLetters.find(next) : kNone;
  return letter == kNone ? std::nullopt : std::optional(kControls[letter]);
}

std::string_view Splitter::unescape(std::string_view written) {
  if (!written.contains(dialect_.escape)) return written;
  const std::size_t begin = unescaped_.size();
  for (std::size_t at = 0; at < written.size(); ++at) {
    const auto escaped = written[at] == dialect_.escape ? escaped_by(written.substr(at + 1)) : std::nullopt;
    unescaped_ += escaped.value_or(written[at]);
    if (escaped) ++at;
  }
  return std::string_view(unescaped_).substr(begin);
}

}  // namespace freshet::codec::csv
