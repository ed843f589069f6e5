// Files whose records are stretches of their bytes.
#include <algorithm>

#include "base/text.h"
#include "codec/bytes/checksum.h"
#include "codec/cdc/dms.h"
#include "codec/csv/framer.h"
#include "codec/json/framer.h"
#include "connectors/files/scan.h"

namespace freshet::connectors {
namespace {

using Kinds = Format::Kind;

class TextScan final : public FileScan {
 public:
  TextScan(OpenFile file, std::vector<char>& buffer)
      : file_(std::move(file)), range_(file_.range), buffer_(buffer), outcome_{.end = range_.begin} {}

  Result<void> open() {
    TRY(choose_framer());
    auto stored = std::make_unique<ObjectStream>(*file_.object, range_.begin, range_.end);
    stored_ = stored.get();
    text_ = as_text(std::move(stored), range_.begin);
    TRY(refill());
    // Only in a plain file does a place in the text have a known place in the file.
    const Bytes header =
        layout_ && (file_.content.is_plain() || range_.begin == 0) ? layout_->rows_begin - range_.begin : 0;
    const std::string_view passed =
        unread().substr(0, header > 0 ? header : unread().size() - codec::without_byte_order_mark(unread()).size());
    outcome_.lines += codec::count_lines(passed, line_end());
    consume(passed.size());
    return {};
  }

  Result<std::optional<FileOutcome>> read(RawBatch& batch) override {
    lines_.clear();
    batch.form.csv = layout_;
    if (starved_ && std::ssize(unread()) > file_.decoding.max_record_size) {
      TRY_ASSIGN(const bool has_ended, pass_large_record(batch));
      if (!has_ended) return finish(/*leaves_rest=*/true);
    }
    if (!at_end_ && (starved_ || std::ssize(unread()) < kBatchSize / 2)) TRY(refill());
    // Records of other shares count too, so that all shares go through the text in the same steps.
    for (std::size_t framed = 0; !starved_ && framed < kBatchRecords; ++framed) {
      TRY_ASSIGN(codec::Frame frame, framer_->next(unread()));
      outcome_.lines += frame.lines_before;
      consume(frame.begin);
      if (range_.share_end && place_in_text() >= *range_.share_end) return FileOutcome{.end = range_.begin};
      const std::string_view record = unread().substr(0, frame.end - frame.begin);
      if (!frame.finished && at_end_) {
        TRY_ASSIGN(frame.finished, is_last_record(record));
        if (!frame.finished) return finish(!unread().empty());
      }
      starved_ = !frame.finished;
      if (starved_) break;
      if (is_in_share()) TRY(take(record, batch));
      outcome_.lines += frame.lines_within;
      consume(record.size());
    }
    return std::nullopt;
  }

  Result<Origin> origin(std::size_t record) override { return origin_of_line(lines_[record]); }

 private:
  [[nodiscard]] std::string_view unread() const { return {buffer_.data() + cursor_, filled_ - cursor_}; }

  [[nodiscard]] Bytes place_in_text() const { return outcome_.end - range_.begin; }
  [[nodiscard]] bool is_in_share() const { return place_in_text() >= range_.share_begin; }

  // A compressed stream that has ended is whole.
  [[nodiscard]] codec::Ending ending() const {
    if (range_.complete || file_.content.compression != codec::Compression::none) return codec::Ending::complete;
    return range_.settled ? codec::Ending::settled : codec::Ending::open;
  }

  [[nodiscard]] codec::StreamPtr as_text(codec::StreamPtr stored, Bytes begin) const {
    const FileContent& content = file_.content;
    return codec::to_utf8(
        codec::decompress_layers(content.compression, std::move(stored), file_.format.max_decompressed_size),
        content.encoding, begin > 0 ? std::string_view(content.stored_head) : "");
  }

  Result<void> choose_framer() {
    const Kinds kind = file_.content.kind;
    if (kind == Kinds::csv || kind == Kinds::tsv) {
      // A spreadsheet may save a .tsv again with its own delimiter.
      const std::string_view head = file_.content.head;
      const bool is_misnamed = !head.contains('\t') && head.find_first_of(",;") < head.find('\n');
      // All of the file, so that every shard comes to the same layout.
      const codec::StreamPtr whole = as_text(
          std::make_unique<ObjectStream>(*file_.object, 0, range_.is_cut ? file_.object->size() : range_.end), 0);
      CsvOptions options = codec::csv::options_for(file_.format, is_misnamed ? Kinds::csv : kind);
      options.escapes_by_backslash = range_.escapes_by_backslash;
      if (file_.format.changes == Format::Changes::dms)
        options.dms = codec::cdc::is_full_load(range_.name) ? CsvOptions::Dms::full_load : CsvOptions::Dms::changes;
      TRY_ASSIGN(codec::csv::Layout layout, codec::csv::survey(*whole, ending(), options, file_.decoding));
      layout_ = std::make_shared<codec::csv::Layout>(std::move(layout));
      framer_ = codec::csv::make_framer(*layout_);
    } else if (kind == Kinds::lines || kind == Kinds::protobuf) {
      framer_ = kind == Kinds::lines ? codec::make_line_framer() : codec::make_length_framer();
    } else if (file_.format.records.empty()) {
      framer_ = codec::make_json_framer(codec::detect_layout(codec::without_byte_order_mark(file_.content.head)));
    } else {
      framer_ = codec::make_envelope_framer(file_.format.records);
    }
    return {};
  }

  Result<void> refill() {
    std::ranges::copy(unread(), buffer_.begin());
    filled_ -= std::exchange(cursor_, 0);
    buffer_.resize(std::max(buffer_.size(), filled_ + kBatchSize + codec::kRecordPadding));
    TRY_ASSIGN(const Bytes count, text_->read(std::span(buffer_).subspan(filled_, kBatchSize)));
    filled_ += count;
    at_end_ = count < kBatchSize;
    starved_ = false;
    return {};
  }

  [[nodiscard]] char line_end() const { return layout_ ? layout_->dialect.line_end : '\n'; }

  void consume(std::size_t size) {
    cursor_ += size;
    outcome_.end += static_cast<Bytes>(size);
  }

  [[nodiscard]] Result<bool> is_last_record(std::string_view rest) const {
    if (range_.is_cut) return rest.empty() ? Result<bool>(false) : fail(Fault::conflict, "it was cut inside a record");
    return framer_->is_last_record(rest, ending());
  }

  Result<void> take(std::string_view record, RawBatch& batch) {
    if (std::ssize(record) > file_.decoding.max_record_size) {
      TRY_ASSIGN(const Origin origin, origin_of_line(outcome_.lines));
      batch.refused.push_back(too_large(origin, record.substr(0, kKeptOfOversized), file_.decoding.max_record_size));
      batch.refused.back().payload_is_whole = !layout_ && std::ssize(record) <= kKeptOfOversized;
    } else if (layout_ && !is_utf8(record)) {
      TRY_ASSIGN(const Origin origin, origin_of_line(outcome_.lines));
      return invalid("line {} is not UTF-8; state the file's `encoding`, such as windows-1252",
                     origin.line.value_or(0));
    } else {
      batch.records.push_back(record);
      lines_.push_back(outcome_.lines);
    }
    return {};
  }

  // A record past the limit is let go as it is read, so that memory stays bounded. False if it may not have ended yet.
  Result<bool> pass_large_record(RawBatch& batch) {
    TRY_ASSIGN(const Origin origin, origin_of_line(outcome_.lines));
    const codec::Framer::FindEnd find_end = framer_->end_of_large_record();
    if (!find_end) {
      return invalid("the record at line {} is larger than {}, or never ends; see `max_record_size`{}",
                     origin.line.value_or(0), format_size(file_.decoding.max_record_size),
                     layout_ ? ", and `csv: {quote, escape}`" : "");
    }
    start_of_large_ = unread().substr(0, kKeptOfOversized);
    FileOutcome after = outcome_;
    for (;;) {
      const std::size_t end = find_end(unread());
      const std::string_view piece = unread().substr(0, end);
      after.end += std::ssize(piece);
      after.lines += codec::count_lines(piece, line_end());
      cursor_ += piece.size();
      if (end != std::string_view::npos) break;
      if (at_end_) {
        TRY_ASSIGN(const bool is_whole, is_last_record(start_of_large_));
        if (!is_whole) return false;
        break;
      }
      TRY(refill());
    }
    if (is_in_share()) {
      batch.refused.push_back(too_large(origin, start_of_large_, file_.decoding.max_record_size));
      batch.refused.back().payload_is_whole = false;
    }
    outcome_ = after;
    starved_ = false;
    return true;
  }

  Result<std::optional<FileOutcome>> finish(bool leaves_rest) {
    if (!file_.content.is_plain()) {
      if (leaves_rest) return codec::cut_short("its last line has no end");
      outcome_.end = range_.end;
    }
    TRY_ASSIGN(outcome_.crc, outcome_.end == range_.end ? stored_->finish_checksum()
                                                        : checksum(*file_.object, range_.begin, outcome_.end));
    return outcome_;
  }

  Result<Origin> origin_of_line(std::int64_t lines_in_range) {
    if (!lines_before_) {
      std::int64_t lines = range_.anchor_lines;
      for (Bytes at = range_.anchor; at < range_.begin; at += kMiB) {
        TRY_ASSIGN(const std::string bytes, file_.object->read_text(at, std::min(kMiB, range_.begin - at)));
        lines += codec::count_lines(bytes, line_end());
      }
      lines_before_ = lines;
    }
    return Origin{.file = file_.name, .line = *lines_before_ + lines_in_range + 1};
  }

  OpenFile file_;
  const FileRange& range_;
  std::shared_ptr<const codec::csv::Layout> layout_;
  std::unique_ptr<codec::Framer> framer_;
  codec::StreamPtr text_;
  ObjectStream* stored_ = nullptr;  // Under `text_`.

  std::vector<char>& buffer_;
  std::size_t cursor_ = 0;
  std::size_t filled_ = 0;
  std::string start_of_large_;  // What is kept of a record that was too large for the buffer.
  bool starved_ = false;        // The record at the cursor goes on past the buffer.
  bool at_end_ = false;

  FileOutcome outcome_;
  std::vector<std::int64_t> lines_;  // Before each record of the batch, within the range.
  std::optional<std::int64_t> lines_before_;
};

}  // namespace

Result<std::unique_ptr<FileScan>> open_text_scan(OpenFile file, std::vector<char>& buffer) {
  auto scan = std::make_unique<TextScan>(std::move(file), buffer);
  TRY(scan->open());
  return scan;
}

}  // namespace freshet::connectors
