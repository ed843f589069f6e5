#include "codec/csv/layout.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "codec/csv/header.h"
#include "codec/csv/odd_cells.h"
#include "codec/csv/sniffer.h"
#include "model/schema/schema_growth.h"

namespace freshet::codec::csv {
namespace {

constexpr Bytes kHeadSize = 256 * kKiB;
constexpr std::size_t kSampledRows = 1000;

// The rows of a text that are not blank, in turn.
class RowStream {
 public:
  RowStream(ByteStream& text, Ending ending, Bytes longest) : text_(text), ending_(ending), longest_(longest) {}

  Result<void> read_more() {
    const Bytes wanted = std::max(kHeadSize, std::ssize(unread()));
    TRY_ASSIGN(const std::string more, text_.read_text(wanted));
    passed_ += static_cast<Bytes>(cursor_);
    buffer_.erase(0, std::exchange(cursor_, 0));
    buffer_ += more;
    at_end_ = std::ssize(more) < wanted;
    return {};
  }

  Result<std::optional<Row>> next(const Dialect& dialect) {
    for (;;) {
      std::size_t end = end_of_row(dialect, unread());
      if (end == std::string_view::npos && !at_end_ && std::ssize(unread()) <= longest_) {
        TRY(read_more());
        continue;
      }
      if (end == std::string_view::npos && (!at_end_ || ending_ == Ending::open || unread().empty()))
        return std::nullopt;
      Row row{std::string(unread().substr(0, end))};
      pass(row.written.size());
      row.end = offset();
      pass(std::min(unread().find_first_not_of("\r\n"), unread().size()));
      if (is_blank_row(dialect, row.written)) continue;
      if (Splitter splitter(dialect); splitter.split(row.written))
        row.cells.assign(splitter.cells().begin(), splitter.cells().end());
      return row;
    }
  }

  [[nodiscard]] std::string_view unread() const { return std::string_view(buffer_).substr(cursor_); }
  [[nodiscard]] Bytes offset() const { return passed_ + static_cast<Bytes>(cursor_); }
  void pass(std::size_t size) { cursor_ += size; }

  void pass_line() {
    pass(std::min(unread().find_first_of("\r\n"), unread().size()));
    pass(unread().starts_with("\r\n") ? 2 : std::min<std::size_t>(1, unread().size()));
  }

 private:
  ByteStream& text_;
  Ending ending_;
  Bytes longest_;
  std::string buffer_;
  std::size_t cursor_ = 0;
  Bytes passed_ = 0;
  bool at_end_ = false;
};

// What a column's cells say of it.
struct Evidence {
  Schema type;  // One field, or none yet.
  std::set<char> marks;
  std::set<DateOrder> orders;
  std::optional<std::string> doubtful;
  bool has_open_dot = false;  // As in 1.234, which is whole if the file turns out to have decimal commas.

  [[nodiscard]] bool is_text() const {
    return marks.size() > 1 || orders.size() > 1 || (!type.empty() && type[0].kind == Kind::string);
  }

  void add(std::string_view cell, const Style& style) {
    if (is_text()) return;
    std::string scratch;
    const Reading reading = read_cell(cell, style, scratch);
    if (reading.decimal) marks.insert(*reading.decimal);
    if (reading.date_order) orders.insert(*reading.date_order);
    if (reading.is_doubtful && !doubtful) doubtful = cell;
    const bool is_open = reading.kind == Kind::float64 && !reading.decimal && !style.decimal && cell.contains('.');
    has_open_dot |= is_open;
    const Field seen = is_open ? Reading{Kind::int64}.type() : reading.type();
    if (type.empty() || type[0] != seen) grow(type, {seen});
  }
};

// "a, b, c": the space is the header's way of writing, not part of the values.
bool spaces_its_fields(const Cells& header) {
  return header.size() > 1 && std::ranges::all_of(std::span(header).subspan(1),
                                                  [](const std::string& name) { return name.starts_with(' '); });
}

Style stated_style(const CsvOptions& options, const Dialect& dialect) {
  return {options.decimal, options.date_order, dialect.delimiter != ';'};
}

template <class T>
std::optional<T> only_one(const std::set<T>& choices) {
  return choices.size() == 1 ? std::optional(*choices.begin()) : std::nullopt;
}

class Surveyor {
 public:
  Surveyor(ByteStream& text, Ending ending, const CsvOptions& options, const Decoding& decoding)
      : stream_(text, ending, decoding.max_record_size), decoding_(decoding), layout_{.options = options} {}

  Result<Layout> run() {
    TRY(find_dialect());
    TRY(read_sample());
    if (sample_.empty()) return std::move(layout_);
    TRY(find_columns());
    for (const Row& row : sample_) weigh(row);
    TRY(settle_doubts());
    TRY(finish_columns());
    return std::move(layout_);
  }

 private:
  Result<void> find_dialect() {
    TRY(stream_.read_more());
    stream_.pass(stream_.unread().size() - without_byte_order_mark(stream_.unread()).size());
    CsvOptions stated = layout_.options;
    if (const std::string_view start = stream_.unread().substr(0, 6);
        start.starts_with("sep=") && start.find_first_of("\r\n") == 5) {
      stated.delimiter = stated.delimiter.value_or(start[4]);  // Excel's own note.
      if (!stated.skip) stream_.pass_line();
    }
    for (int line = 0; line < stated.skip.value_or(0); ++line) stream_.pass_line();
    const bool is_log = !stated.skip && stated.columns.empty() && starts_with_directives(stream_.unread());
    if (is_log) read_directives(stated);
    layout_.rows_begin = stream_.offset();
    layout_.dialect = sniff(stream_.unread(), stated);
    if (is_log) take_as_extended_log(layout_);
    return {};
  }

  // The format has spaces between its fields, and quotes around text. CloudFront has tabs, and quotes nothing.
  void read_directives(CsvOptions& stated) {
    for (; stream_.unread().starts_with('#'); stream_.pass_line()) {
      const std::size_t end = stream_.unread().find_first_of("\r\n");
      if (end == std::string_view::npos) break;
      if (!fields_of_directive(stream_.unread().substr(0, end)).empty())
        layout_.header = stream_.unread().substr(0, end);
    }
    const bool has_tabs = stream_.unread().substr(0, stream_.unread().find('\n')).contains('\t');
    stated.delimiter = stated.delimiter.value_or(has_tabs ? '\t' : ' ');
    stated.quote = stated.quote.value_or(has_tabs ? '\0' : '"');
  }

  Result<void> read_sample() {
    while (sample_.size() < kSampledRows && (stream_.offset() < kHeadSize || sample_.size() < 3)) {
      TRY_ASSIGN(auto row, stream_.next(layout_.dialect));
      if (!row) break;
      sample_.push_back(*std::move(row));
    }
    return {};
  }

  // A file may have a header after all, with the very names that were stated for files without one.
  [[nodiscard]] bool restates_columns(std::span<const std::string> cells) const {
    std::span<const std::string> stated = layout_.options.columns;
    for (auto* names : {&cells, &stated}) {
      if (is_dms() && !names->empty() && same_name(names->front(), kDmsOperationField)) *names = names->subspan(1);
    }
    return !cells.empty() && std::ranges::equal(cells, stated, same_name, trim);
  }

  // The table's own column names make a header, whatever they look like.
  [[nodiscard]] bool is_surely_header(const Cells& cells) const {
    const Schema& known = decoding_.declared ? *decoding_.declared : decoding_.committed;
    return std::ranges::all_of(cells,
                               [&](const std::string& name) { return find_field(known, trim(name)) != nullptr; });
  }

  // Takes the header, and any title, out of the sample.
  Result<Cells> take_header() {
    const auto header = sample_.begin() + static_cast<std::ptrdiff_t>(layout_.options.skip ? 0 : find_header(sample_));
    if (header->cells.empty())
      return invalid("its header, {}, has a stray quote; see `csv: {{quote}}`", excerpt(header->written));
    if (!is_utf8(header->written)) return invalid("it is not UTF-8; state its `encoding`, such as windows-1252");
    if (spaces_its_fields(header->cells)) skip_spaces();
    const bool is_row = (layout_.options.dms == CsvOptions::Dms::changes && starts_with_operation(*header)) ||
                        looks_like_values(header->cells, {header + 1, sample_.end()});
    if (is_row && !layout_.options.header && !is_surely_header(header->cells)) {
      return invalid(
          "its first row, {}, looks like values; name the columns with `csv: {{columns: [...]}}`, or, if that row is "
          "their names, set `csv: {{header: true}}`",
          excerpt(header->written));
    }
    layout_.header = header->written;
    layout_.rows_begin = header->end;
    Cells names = header->cells;
    sample_.erase(sample_.begin(), header + 1);
    return names;
  }

  [[nodiscard]] bool is_dms() const { return layout_.options.dms != CsvOptions::Dms::none; }

  static bool starts_with_operation(const Row& row) {
    return !row.cells.empty() && (row.cells[0] == "I" || row.cells[0] == "U" || row.cells[0] == "D");
  }

  // DMS puts the operation before the columns of a change, and before those of a full load only if it is asked to.
  void fit_operation(Cells& names) const {
    if (same_name(names.front(), kDmsOperationField)) names.erase(names.begin());
    if (sample_.empty() || !starts_with_operation(sample_.front())) return;
    if (layout_.options.dms == CsvOptions::Dms::changes || sample_.front().cells.size() > names.size())
      names.insert(names.begin(), kDmsOperationField);
  }

  Result<void> find_columns() {
    const CsvOptions& options = layout_.options;
    Cells names = options.columns;
    if (layout_.dialect.has_directives) {
      names = fields_of_directive(layout_.header);
      if (names.empty())
        return invalid("it starts as a log with `#Fields:` does, but has no such line; set `csv: {{columns: [...]}}`");
    } else if (options.header.value_or(names.empty() || restates_columns(sample_.front().cells))) {
      TRY_ASSIGN(const Cells header, take_header());
      if (names.empty()) names = header;
    }
    if (is_dms() && !options.columns.empty()) fit_operation(names);
    if (std::ssize(names) > decoding_.max_columns)
      return invalid("it has {} columns, more than `max_columns`", names.size());
    for (const std::string& name : names)
      layout_.columns.push_back({std::string(trim(name)), stated_style(layout_.options, layout_.dialect)});
    evidence_.resize(names.size());
    return {};
  }

  void skip_spaces() {
    layout_.dialect.skips_spaces = true;
    Splitter splitter(layout_.dialect);
    for (Row& row : sample_)
      row.cells = splitter.split(row.written) ? Cells(splitter.cells().begin(), splitter.cells().end()) : Cells();
  }

  void weigh(const Row& row) {
    if (row.written == layout_.header || !has_width(row.cells, layout_)) return;
    for (std::size_t index = 0; index < std::min(row.cells.size(), evidence_.size()); ++index) {
      if (!is_null(row.cells[index], layout_.options))
        evidence_[index].add(row.cells[index], layout_.columns[index].style);
    }
  }

  [[nodiscard]] bool is_wanted_as_text(const std::string& name) const {
    const Field* chosen = decoding_.declared ? find_field(*decoding_.declared, name) : find_hint(decoding_.hints, name);
    if (chosen == nullptr) return !decoding_.admits_new_columns();
    return chosen->kind == Kind::string || chosen->kind == Kind::json;
  }

  // A column goes by its own cells, or else by the other columns if those agree.
  [[nodiscard]] std::vector<Style> styles() const {
    Evidence file;
    for (const Evidence& column : evidence_) {
      if (column.is_text()) continue;
      file.marks.insert_range(column.marks);
      file.orders.insert_range(column.orders);
    }
    std::vector<Style> styles(evidence_.size(), stated_style(layout_.options, layout_.dialect));
    for (std::size_t index = 0; index < styles.size(); ++index) {
      const Evidence& own = evidence_[index];
      if (!styles[index].decimal) styles[index].decimal = only_one(own.marks.empty() ? file.marks : own.marks);
      if (!styles[index].date_order) styles[index].date_order = only_one(own.orders.empty() ? file.orders : own.orders);
    }
    return styles;
  }

  [[nodiscard]] Result<void> check_doubts() const {
    const std::vector<Style> chosen = styles();
    std::string scratch;
    for (std::size_t index = 0; index < chosen.size(); ++index) {
      const Evidence& column = evidence_[index];
      const std::string& name = layout_.columns[index].name;
      if (!column.doubtful || column.is_text() || is_wanted_as_text(name)) continue;
      const Reading reading = read_cell(*column.doubtful, chosen[index], scratch);
      if (reading.is_doubtful) return invalid("{}", describe_doubt(name, *column.doubtful, reading.kind));
    }
    return {};
  }

  Result<void> settle_doubts() {
    for (bool more = true; more && !check_doubts();) {
      for (std::size_t count = 0; more && count < kSampledRows; ++count) {
        TRY_ASSIGN(const auto row, stream_.next(layout_.dialect));
        more = row.has_value();
        if (more) weigh(*row);
      }
    }
    return check_doubts();
  }

  void note_odd_cell(std::size_t index) {
    const Column& column = layout_.columns[index];
    std::vector<std::string_view> cells;
    for (const Row& row : sample_) {
      if (index < row.cells.size() && row.written != layout_.header && !is_null(row.cells[index], layout_.options))
        cells.emplace_back(row.cells[index]);
    }
    const auto is_date = [&](std::string_view cell) { return is_serial_date(column.name, cell); };
    if (!cells.empty() && std::ranges::all_of(cells, is_date)) layout_.odd_cells[column.name] = cells.front();
    if (!evidence_[index].is_text()) return;
    if (const auto odd = find_odd_cell(cells, column.style)) layout_.odd_cells[column.name] = excerpt(*odd);
  }

  Result<void> finish_columns() {
    const std::vector<Style> chosen = styles();
    std::set<std::string> names;
    for (std::size_t index = 0; index < chosen.size(); ++index) {
      Column& column = layout_.columns[index];
      Evidence& evidence = evidence_[index];
      column.style = chosen[index];
      if (evidence.has_open_dot && column.style.decimal != ',') grow(evidence.type, {Reading{Kind::float64}.type()});
      if (!evidence.type.empty()) column.sampled = evidence.is_text() ? Reading{}.type() : evidence.type[0];
      if (column.name.empty()) column.name = name_of_unnamed(index);
      if (!is_wanted_as_text(column.name)) note_odd_cell(index);
      if (column.name.contains('\0')) return invalid("it is not UTF-8 text; state its `encoding`");
      if (!names.insert(fold_case(column.name)).second) {
        return invalid("two of its columns are called '{}'; name them all with `csv: {{columns: [...], header: true}}`",
                       excerpt(column.name));
      }
    }
    return {};
  }

  RowStream stream_;
  const Decoding& decoding_;
  Layout layout_;
  std::vector<Row> sample_;
  std::vector<Evidence> evidence_;
};

}  // namespace

Result<Layout> survey(ByteStream& text, Ending ending, const CsvOptions& options, const Decoding& decoding) {
  return Surveyor(text, ending, options, decoding).run();
}

Layout stated_layout(const CsvOptions& options) {
  const char quote = options.quote.value_or('"');
  Layout layout{.dialect = {options.delimiter.value_or(','), quote, options.escape.value_or(quote)},
                .options = options};
  layout.dialect.escapes_anywhere = escapes_anywhere(options);
  for (const std::string& name : options.columns)
    layout.columns.push_back({name, stated_style(options, layout.dialect)});
  return layout;
}

void take_as_extended_log(Layout& layout) {
  layout.dialect.has_directives = true;
  layout.options.nulls.emplace_back("-");
}

std::string name_of_unnamed(std::size_t index) { return text("column{}", index + 1); }

CsvOptions options_for(const Format& format, Format::Kind kind) {
  CsvOptions options = format.csv;
  if (kind == Format::Kind::tsv && !options.delimiter) options.delimiter = '\t';
  // It is the default of DMS's setting CsvNullValue.
  if (format.changes == Format::Changes::dms && options.nulls.empty()) options.nulls = {"NULL"};
  return options;
}

}  // namespace freshet::codec::csv
