#include "codec/json/framer.h"

#include <emmintrin.h>

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "base/text.h"
#include "codec/bytes/byte_stream.h"

namespace freshet::codec {
namespace {

constexpr std::size_t kNone = std::string_view::npos;
constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::size_t kLongLine = 32 * kKiB;

// A brace at the start of a line opens a new record, unless the text before it is waiting for a value.
bool starts_next_record(std::string_view record, std::size_t brace, int depth) {
  if (record[brace - 1] != '\n') return false;
  const char before = record[record.find_last_not_of(kBlanks, brace - 1)];
  return before != ':' && before != '[' && (before != ',' || depth == 1);
}

// Past the closing quote, or at the line break that shows it to be missing.
std::size_t end_of_string(std::string_view record, std::size_t quote) {
  for (std::size_t at = quote + 1; at < record.size(); ++at) {
    if (record[at] == '"') return at + 1;
    if (record[at] == '\n') return at;
    if (record[at] == '\\') ++at;
  }
  return record.size();
}

// Where the object at the start of `record` ends, or kNone.
std::size_t end_of_object(std::string_view record) {
  int depth = 0;
  for (std::size_t at = 0; at < record.size();) {
    const char c = record[at];
    if (c == '{' && depth > 0 && starts_next_record(record, at, depth)) return at;
    if (c == '{' || c == '[') ++depth;
    if ((c == '}' || c == ']') && --depth == 0) return at + 1;
    at = c == '"' ? end_of_string(record, at) : at + 1;
  }
  return kNone;
}

// Where something that is not an object ends: with its line, or in an array at the next comma or bracket.
std::size_t end_of_stray(JsonLayout layout, std::string_view record) {
  if (layout != JsonLayout::array) return record.find('\n');
  return record.find_first_of(",]\n", record.starts_with('"') ? end_of_string(record, 0) : 0);
}

// A broken record ends with its line or, where records span lines, before the next line that starts with a brace.
Frame next_frame(JsonLayout layout, std::string_view rest) {
  const std::string_view separators = layout == JsonLayout::lines       ? kBlanks
                                      : layout == JsonLayout::documents ? " \t\r\n,"
                                                                        : " \t\r\n,[]";
  const std::size_t begin = std::min(rest.find_first_not_of(separators), rest.size());
  const std::string_view record = rest.substr(begin);
  const bool by_structure = layout != JsonLayout::lines && record.starts_with('{');
  const std::size_t size = by_structure ? end_of_object(record) : end_of_stray(layout, record);
  return {begin, size == kNone ? rest.size() : begin + size, size != kNone};
}

// The first line break, or the first place where a `}` meets a `{`. kNone if `line` has neither.
std::size_t find_break_or_seam(std::string_view line) {
  constexpr std::size_t kStep = 2 * sizeof(__m128i);
  const auto equal = [&](std::size_t at, char c) {
    return _mm_cmpeq_epi8(_mm_loadu_si128(reinterpret_cast<const __m128i*>(line.data() + at)), _mm_set1_epi8(c));
  };
  const auto marks = [&](std::size_t at) -> unsigned {
    return _mm_movemask_epi8(_mm_or_si128(equal(at, '\n'), _mm_and_si128(equal(at, '}'), equal(at + 1, '{'))));
  };
  std::size_t at = 0;
  for (; at + kStep < line.size(); at += kStep) {
    if (const unsigned found = marks(at) | (marks(at + (kStep / 2)) << 16)) return at + std::countr_zero(found);
  }
  return std::min(line.find('\n', at), line.find("}{", at));
}

// Follows brackets and strings through a record that is too large to hold.
class LargeRecordEnd {
 public:
  explicit LargeRecordEnd(JsonLayout layout) : layout_(layout) {}

  std::size_t operator()(std::string_view piece) {
    for (std::size_t at = 0; at < piece.size(); ++at) {
      const char c = piece[at];
      const bool is_stray = depth_ == 0 && c != '{';
      if (c == '\n' && (layout_ == JsonLayout::lines || in_string_ || is_stray)) return at;
      if (std::exchange(is_escaped_, false)) continue;
      if (c == '"') in_string_ = !in_string_;
      is_escaped_ = in_string_ && c == '\\';
      if (in_string_ || c == '"') continue;
      if (is_stray && layout_ == JsonLayout::array && (c == ',' || c == ']')) return at;
      if (!is_stray && (c == '{' || c == '[')) ++depth_;
      if (!is_stray && (c == '}' || c == ']') && --depth_ == 0) return at + 1;
    }
    return kNone;
  }

 private:
  JsonLayout layout_;
  std::int64_t depth_ = 0;
  bool in_string_ = false;
  bool is_escaped_ = false;
};

class JsonFramer final : public Framer {
 public:
  explicit JsonFramer(JsonLayout layout) : layout_(layout) {}

  Result<Frame> next(std::string_view rest) override {
    // Nearly every line is one object, right after a line break.
    const std::size_t begin = rest.starts_with("\n{") ? 1 : rest.starts_with("\r\n{") ? 2 : 0;
    if (layout_ == JsonLayout::lines && !shares_line_ && begin > 0) {
      const std::string_view line = rest.substr(begin, kLongLine);
      if (std::size_t size = find_break_or_seam(line); size != kNone && line[size] == '\n') {
        while (line[size - 1] == '\r' || line[size - 1] == ' ' || line[size - 1] == '\t') --size;
        return Frame{begin, begin + size, true, 1};
      }
    }
    Frame frame = layout_ == JsonLayout::lines ? next_on_line(rest) : next_frame(layout_, rest);
    const std::string_view gap = rest.substr(0, frame.begin);
    frame.lines_before = count_lines(gap);
    if (layout_ == JsonLayout::array && !trim(gap).empty()) in_array_ = !trim(gap).ends_with(']');
    if (frame.finished) frame.end = rest.find_last_not_of(kBlanks, frame.end - 1) + 1;
    if (layout_ != JsonLayout::lines)
      frame.lines_within = count_lines(rest.substr(frame.begin, frame.end - frame.begin));
    return frame;
  }

  // Without a line break after it, a record may be half written.
  [[nodiscard]] Result<bool> is_last_record(std::string_view rest, Ending ending) const override {
    if (layout_ == JsonLayout::array && (in_array_ || !rest.empty())) return cut_short("its array is not closed");
    if (rest.empty() || ending == Ending::complete) return !rest.empty();
    return rest.starts_with('{') ? end_of_object(rest) != kNone : ending == Ending::settled;
  }

  [[nodiscard]] FindEnd end_of_large_record() const override { return LargeRecordEnd(layout_); }

 private:
  // A line is a record, unless objects follow one another on it, as Firehose writes them. Following brackets is slow,
  // so it is done only for a line that shows a seam, or is too long for the start of its file to have shown the layout.
  Frame next_on_line(std::string_view rest) {
    const std::size_t begin = std::min(rest.find_first_not_of(shares_line_ ? " \t\r," : kBlanks), rest.size());
    const std::string_view record = rest.substr(begin);
    if (!shares_line_) {
      const std::size_t found = find_break_or_seam(record.substr(0, kLongLine));
      if (found != kNone && record[found] == '\n') return {begin, begin + found, true};
    }
    const std::size_t size = record.starts_with('{') ? end_of_object(record) : kNone;
    const std::size_t next = size == kNone ? kNone : record.find_first_not_of(" \t\r,", size);
    shares_line_ = next != kNone && record[next] == '{' && !record.substr(0, size).contains('\n');
    if (shares_line_) return {begin, begin + size, true};
    const Frame line = next_frame(JsonLayout::lines, record);
    return {begin + line.begin, begin + line.end, line.finished};
  }

  JsonLayout layout_;
  bool shares_line_ = false;  // The last record has another after it on its line.
  bool in_array_ = false;
};

// Walks the envelope a token at a time, so that one of any size takes no more memory than a record.
class EnvelopeFramer final : public Framer {
 public:
  explicit EnvelopeFramer(std::string_view path) : written_(path), path_(split(path, '.')) {}

  Result<Frame> next(std::string_view rest) override {
    TRY_ASSIGN(Frame frame, find_record(rest));
    frame.lines_before = count_lines(rest.substr(0, frame.begin));
    frame.lines_within = count_lines(rest.substr(frame.begin, frame.end - frame.begin));
    return frame;
  }

  [[nodiscard]] Result<bool> is_last_record(std::string_view rest, Ending /*ending*/) const override {
    return depth_ == 0 && rest.empty() ? Result<bool>(false) : cut_short("its envelope is not closed");
  }

  [[nodiscard]] FindEnd end_of_large_record() const override {
    return in_records_ ? FindEnd(LargeRecordEnd(JsonLayout::array)) : FindEnd();
  }

 private:
  Result<Frame> find_record(std::string_view rest) {
    for (std::size_t at = 0;;) {
      at = std::min(rest.find_first_not_of(" \t\r\n,", at), rest.size());
      const std::string_view token = rest.substr(at);
      if (token.empty()) return Frame{at, at};
      if (in_records_ && token[0] != ']') {
        const std::size_t size = token[0] == '{' ? end_of_object(token) : end_of_stray(JsonLayout::array, token);
        return Frame{at, size == kNone ? rest.size() : at + size, size != kNone};
      }
      const std::size_t size = token[0] == '"' ? end_of_string(token, 0) : 1;
      if (token[0] == '"' && size == token.size()) return Frame{at, rest.size()};
      TRY(pass(token.substr(0, size)));
      at += size;
    }
  }

  Result<void> pass(std::string_view token) {
    const bool on_path = std::exchange(at_value_, false);
    const bool after_name = std::exchange(names_path_, false);
    const bool at_records = on_path && depth_ == path_.size();
    if (depth_ == 0 && !std::string_view("{[]").contains(token[0])) return invalid("it is not a JSON envelope");
    if (at_records && token != "[" && token != "n") return invalid("'{}' is not an array; correct `records`", written_);
    found_ |= at_records;
    if (token.starts_with('"')) {
      names_path_ = depth_ == matched_ && same_name(token.substr(1, token.size() - 2), path_[depth_ - 1]);
    } else if (token == ":") {
      at_value_ = after_name;
    } else if (token == "{" || (token == "[" && depth_ > 0)) {
      if (token == "{" && (depth_ == 0 || on_path)) ++matched_;
      in_records_ = at_records;
      ++depth_;
    } else if ((token == "}" || token == "]") && depth_ > 0) {
      matched_ = std::min(matched_, --depth_);
      in_records_ = false;
      if (depth_ == 0 && !std::exchange(found_, false)) return invalid("it has no '{}'; correct `records`", written_);
    }
    return {};
  }

  std::string written_;
  std::vector<std::string> path_;
  std::size_t depth_ = 0;    // Brackets around the envelopes do not count.
  std::size_t matched_ = 0;  // How many of the open objects are on the path.
  bool names_path_ = false;  // The last token was the path's next step.
  bool at_value_ = false;    // The next token starts that step's value.
  bool in_records_ = false;
  bool found_ = false;
};

}  // namespace

JsonLayout detect_layout(std::string_view head) {
  head = trim(head);
  if (head.starts_with('[')) {
    const std::string_view inside = trim(head.substr(1));
    if (inside.empty() || inside.starts_with('{') || inside.starts_with(']')) return JsonLayout::array;
    if (!head.contains("\n{") && head.ends_with(']')) return JsonLayout::array;
  }
  // One broken line must not decide, so look for an object that goes on as printed ones do, or shares its line.
  for (Frame frame = next_frame(JsonLayout::documents, head); frame.begin < head.size();
       frame = next_frame(JsonLayout::documents, head)) {
    const std::string_view record = trim(head.substr(frame.begin, frame.end - frame.begin));
    const bool closes = head.substr(0, frame.end).ends_with('}');
    head.remove_prefix(frame.end);
    if (!record.starts_with('{')) continue;
    const std::size_t line_end = record.find('\n');
    const bool spans_lines = line_end != kNone && std::string_view(" \t\"}").contains(record[line_end + 1]);
    const std::size_t next = head.find_first_not_of(" \t\r,");
    const bool shares_line = next != kNone && (head[next] == '{' || head.starts_with(','));
    if (spans_lines || (closes && shares_line)) return JsonLayout::documents;
  }
  return JsonLayout::lines;
}

std::unique_ptr<Framer> make_json_framer(JsonLayout layout) { return std::make_unique<JsonFramer>(layout); }

std::unique_ptr<Framer> make_envelope_framer(std::string_view path) { return std::make_unique<EnvelopeFramer>(path); }

}  // namespace freshet::codec
