// CSV text to rows and cells.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace freshet::codec::csv {

struct Dialect {
  char delimiter = ',';
  char quote = '"';  // NUL for none. It counts only at the start of a field.
  char escape = '"';
  char line_end = '\n';
  bool skips_spaces = false;      // After a delimiter.
  bool escapes_anywhere = false;  // Also outside quotes, as MySQL and PostgreSQL's COPY do. `\N` is then null.
  bool has_directives = false;    // Lines that start with `#` are not rows, as in the W3C's extended log format.
};

// Where the row at the start of `rest` ends, before its line break; npos if that is not in `rest`.
std::size_t end_of_row(const Dialect& dialect, std::string_view rest);

// Whether it has nothing but delimiters, blanks and empty quotes.
bool is_blank_row(const Dialect& dialect, std::string_view row);

class Splitter {
 public:
  explicit Splitter(const Dialect& dialect) : dialect_(dialect) {}

  // False if a quote is not closed, or text follows it.
  bool split(std::string_view row);
  // Of the last row, until the next. They are padded as a record is, if the row was.
  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }

 private:
  // Quick, and enough for most rows. False for one that is short or has an escape, or a quote that is not at a cell's
  // end.
  bool split_plain(std::string_view row);
  bool split_any(std::string_view row);
  std::string_view unescape(std::string_view written);
  [[nodiscard]] std::optional<char> escaped_by(std::string_view rest) const;

  Dialect dialect_;
  std::vector<std::string_view> cells_;
  std::string unescaped_;
};

}  // namespace freshet::codec::csv
