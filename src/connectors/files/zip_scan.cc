// The files in a zip archive.

#include <algorithm>
#include <array>

#include "base/crc32.h"
#include "base/text.h"
#include "codec/bytes/zip.h"
#include "connectors/files/listing.h"
#include "connectors/files/scan.h"

namespace freshet::connectors {
namespace {

// An entry as a file of its own. A deflated one gets gzip's header and trailer, which hold the same checksum and size
// as zip's directory, so that it is decompressed and checked as any gzip file is.
class EntryReader final : public storage::ObjectReader {
 public:
  EntryReader(storage::ObjectReader& archive, const codec::ZipEntry& entry, Bytes data_at)
      : archive_(archive), data_at_(data_at), data_size_(entry.stored_size) {
    if (!entry.is_deflated) return;
    using std::string_view_literals::operator""sv;
    header_ = "\x1f\x8b\x08\0\0\0\0\0\0\xff"sv;
    const std::array numbers{entry.crc, static_cast<std::uint32_t>(entry.size)};
    trailer_.assign(reinterpret_cast<const char*>(numbers.data()), sizeof numbers);
  }

  [[nodiscard]] Bytes size() const override { return std::ssize(header_) + data_size_ + std::ssize(trailer_); }
  [[nodiscard]] std::int64_t stamp() const override { return archive_.stamp(); }

  Result<Bytes> read(Bytes offset, std::span<char> into) override {
    const auto copy = [&](const std::string& part, Bytes from, Bytes done) -> Bytes {
      if (from < 0 || from >= std::ssize(part)) return 0;
      return static_cast<Bytes>(part.copy(into.data() + done, into.size() - done, from));
    };
    Bytes done = copy(header_, offset, 0);
    const Bytes in_data = offset + done - std::ssize(header_);
    if (in_data >= 0 && in_data < data_size_) {
      const auto room = into.subspan(done, std::min(std::ssize(into) - done, data_size_ - in_data));
      TRY_ASSIGN(const Bytes count, archive_.read(data_at_ + in_data, room));
      done += count;
    }
    return done + copy(trailer_, offset + done - std::ssize(header_) - data_size_, done);
  }

 private:
  storage::ObjectReader& archive_;
  Bytes data_at_;
  Bytes data_size_;
  std::string header_;
  std::string trailer_;
};

Result<void> check_stored_entry(storage::ObjectReader& content, std::uint32_t stated_crc) {
  std::uint32_t crc = 0;
  for (Bytes at = 0; at < content.size(); at += kMiB) {
    TRY_ASSIGN(const std::string bytes, content.read_text(at, kMiB));
    crc = crc32_of(bytes, crc);
  }
  return crc == stated_crc ? Result<void>() : invalid("it is damaged (a checksum is wrong)");
}

class ZipScan final : public FileScan {
 public:
  ZipScan(OpenFile file, std::vector<char>& buffer) : file_(std::move(file)), buffer_(buffer) {}

  Result<void> open() {
    if (file_.range.begin > 0) return cannot_grow();
    const auto is_a_document = [] { return invalid("it is a spreadsheet or a document; save it as CSV"); };
    if (matches_glob("*.{xlsx,xlsm,ods}", storage::file_name(file_.name))) return is_a_document();
    TRY_ASSIGN(entries_, codec::list_zip(archive_bytes(), file_.range.end));
    Bytes total = 0;
    for (const codec::ZipEntry& entry : entries_) {
      if (entry.name == "[Content_Types].xml" || entry.name == "mimetype") return is_a_document();
      total = std::min(total + entry.size, Bytes{1} << 60);
    }
    if (const auto limit = file_.format.max_decompressed_size; limit && total > *limit)
      return invalid("it decompresses to more than {}; see `max_decompressed_size`", format_size(*limit));
    if (!file_.format.max_decompressed_size) TRY(codec::check_growth(file_.range.end, total));
    std::erase_if(entries_, [](const codec::ZipEntry& entry) {
      return std::ranges::any_of(split(entry.name, '/'), is_passed_over);
    });
    return {};
  }

  Result<std::optional<FileOutcome>> read(RawBatch& batch) override {
    if (std::exchange(entry_is_done_, false)) {
      scan_.reset();
      ++next_;
    }
    if (next_ == entries_.size()) {
      TRY_ASSIGN(const std::uint32_t crc, checksum(*file_.object, 0, file_.range.end));
      return FileOutcome{file_.range.end, lines_, crc};
    }
    TRY(within(excerpt(entries_[next_].name), read_entry(entries_[next_], batch)));
    return std::nullopt;
  }

  Result<Origin> origin(std::size_t record) override { return scan_->origin(record); }

 private:
  [[nodiscard]] codec::ReadBytes archive_bytes() const {
    return [this](Bytes offset, Bytes size) { return file_.object->read_text(offset, size); };
  }

  Result<void> read_entry(const codec::ZipEntry& entry, RawBatch& batch) {
    if (!scan_) {
      TRY_ASSIGN(const Bytes data_at, codec::find_zip_data(archive_bytes(), entry));
      if (data_at + entry.stored_size > file_.range.end)
        return invalid("it is damaged (it runs past the archive's end)");
      auto content = std::make_shared<EntryReader>(*file_.object, entry, data_at);
      if (!entry.is_deflated) TRY(check_stored_entry(*content, entry.crc));
      range_ = {.name = entry.name,
                .end = content->size(),
                .anchor_lines = lines_,
                .complete = true,
                .escapes_by_backslash = file_.range.escapes_by_backslash};
      TRY_ASSIGN(scan_, open_scan({range_, file_.format, file_.decoding, file_.name, std::move(content)}, entry.name,
                                  buffer_));
    }
    TRY_ASSIGN(const std::optional<FileOutcome> outcome, scan_->read(batch));
    entry_is_done_ = outcome.has_value();
    // A last line without a line break is not among those counted.
    if (outcome) lines_ += outcome->lines + 1;
    return {};
  }

  OpenFile file_;
  std::vector<char>& buffer_;
  std::vector<codec::ZipEntry> entries_;
  std::size_t next_ = 0;
  std::int64_t lines_ = 0;
  FileRange range_;  // Of the entry at hand.
  std::unique_ptr<FileScan> scan_;
  bool entry_is_done_ = false;  // Its scan is kept for its last batch's origins.
};

}  // namespace

Result<std::unique_ptr<FileScan>> open_zip_scan(OpenFile file, std::vector<char>& buffer) {
  auto scan = std::make_unique<ZipScan>(std::move(file), buffer);
  TRY(scan->open());
  return scan;
}

}  // namespace freshet::connectors
