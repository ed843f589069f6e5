#include "codec/csv/sniffer.h"

#include <duckdb.h>
#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <vector>

#include "base/handle.h"
#include "base/text.h"
#include "base/units.h"

namespace freshet::codec::csv {
namespace {

constexpr std::size_t kSniffed = 32 * kKiB;
constexpr std::string_view kDelimiters = "\t;,|";

// DuckDB's sniffer, which reads only files. It takes milliseconds, so its database is kept.
class Sniffer {
 public:
  Sniffer() {
    duckdb_config config = nullptr;
    duckdb_create_config(&config);
    duckdb_set_config(config, "autoinstall_known_extensions", "false");
    duckdb_set_config(config, "threads", "1");
    duckdb_open_ext(nullptr, &database_, config, nullptr);
    duckdb_destroy_config(&config);
    duckdb_connect(database_, &connection_);
  }
  Sniffer(const Sniffer&) = delete;
  Sniffer& operator=(const Sniffer&) = delete;
  ~Sniffer() {
    duckdb_disconnect(&connection_);
    duckdb_close(&database_);
  }

  // Leaves what it cannot tell as it is.
  void complete(std::string_view head, std::optional<char> delimiter, Dialect& dialect) const {
    const Descriptor file(memfd_create("head", MFD_CLOEXEC));
    if (write(file.get(), head.data(), head.size()) != std::ssize(head)) return;
    const std::string sql = text(
        "SELECT Delimiter, Quote, Escape FROM sniff_csv('/proc/self/fd/{}', all_varchar = true, "
        "ignore_errors = true, comment = '', buffer_size = 262144{})",
        file.get(), delimiter ? ", delim = " + sql_string({&*delimiter, 1}) : "");
    duckdb_result result{};
    if (duckdb_query(connection_, sql.c_str(), &result) == DuckDBSuccess) {
      const auto take = [&](idx_t column, char& into) {
        const Handle<char, duckdb_free> found(duckdb_value_varchar(&result, column, 0));
        if (found && std::string_view(found.get()).size() == 1) into = *found;
      };
      take(0, dialect.delimiter);
      take(1, dialect.quote);
      dialect.escape = dialect.quote;
      take(2, dialect.escape);
    }
    duckdb_destroy_result(&result);
  }

 private:
  duckdb_database database_ = nullptr;
  duckdb_connection connection_ = nullptr;
};

// How many rows have the most usual number of fields, if that is more than one.
int rows_that_agree(const Dialect& dialect, std::string_view rest) {
  Splitter splitter(dialect);
  std::map<std::size_t, int> by_width;
  int most = 0;
  for (std::size_t end = 0; (end = end_of_row(dialect, rest)) != std::string_view::npos; rest.remove_prefix(end + 1)) {
    if (splitter.split(rest.substr(0, end)) && splitter.cells().size() > 1)
      most = std::max(most, ++by_width[splitter.cells().size()]);
  }
  return most;
}

// Decimal commas look like delimiters in every row but the header, which the sniffer then takes for a title.
// So its choice stands unless another fits more rows.
char best_delimiter(const Dialect& sniffed, std::string_view head) {
  Dialect best = sniffed;
  int most = rows_that_agree(best, head);
  for (const char delimiter : kDelimiters) {
    Dialect other = sniffed;
    other.delimiter = delimiter;
    if (const int agreeing = rows_that_agree(other, head); agreeing > most)
      std::tie(best, most) = std::pair(other, agreeing);
  }
  return best.delimiter;
}

Dialect with_stated_quotes(Dialect dialect, const CsvOptions& stated) {
  if (stated.quote) dialect.quote = dialect.escape = *stated.quote;
  dialect.escape = stated.escape.value_or(stated.escapes_by_backslash ? '\\' : dialect.escape);
  dialect.escapes_anywhere = escapes_anywhere(stated);
  return dialect;
}

// Whether the text has two kinds of delimiter, and none fits more rows than all the others.
bool is_delimiter_in_doubt(Dialect dialect, std::string_view head) {
  std::vector<int> agreeing;
  for (const char delimiter : kDelimiters) {
    dialect.delimiter = delimiter;
    if (head.contains(delimiter)) agreeing.push_back(rows_that_agree(dialect, head));
  }
  return agreeing.size() > 1 && std::ranges::count(agreeing, std::ranges::max(agreeing)) > 1;
}

bool needs_sniffer(const Dialect& usual, std::string_view head, const CsvOptions& stated) {
  return (!stated.quote && head.contains('\'')) || (!stated.escape && head.contains("\\\"")) ||
         (!stated.delimiter && is_delimiter_in_doubt(with_stated_quotes(usual, stated), head));
}

}  // namespace

bool escapes_anywhere(const CsvOptions& stated) {
  return stated.escape.value_or('\0') != '\0' && stated.escape != stated.quote.value_or('"');
}

char line_end_in(std::string_view head) {
  const std::size_t first_return = head.find('\r');
  if (first_return == std::string_view::npos) return '\n';
  return head.find('\n') > head.find_first_not_of('\r', first_return) ? '\r' : '\n';
}

Dialect sniff(std::string_view head, const CsvOptions& stated) {
  Dialect dialect;
  dialect.line_end = line_end_in(head);
  const std::size_t last_break = head.rfind(dialect.line_end, kSniffed);
  const std::string sample =
      std::string(head.substr(0, last_break == std::string_view::npos ? kSniffed : last_break)) + dialect.line_end;

  if (needs_sniffer(dialect, sample, stated)) {
    static thread_local const Sniffer kSniffer;
    kSniffer.complete(sample, stated.delimiter, dialect);
  }
  // Values that happen to be between apostrophes are far more common than headers that are.
  if (dialect.quote == '\'' && !sample.starts_with('\'')) dialect.quote = dialect.escape = '"';
  dialect = with_stated_quotes(dialect, stated);
  dialect.delimiter = stated.delimiter ? *stated.delimiter : best_delimiter(dialect, sample);
  return dialect;
}

}  // namespace freshet::codec::csv
