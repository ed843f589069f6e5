// Files that state their own columns.
#include <arrow/adapters/orc/adapter.h>
#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <deque>
#include <numeric>

#include "base/arrow_result.h"
#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "codec/arrow/foreign_types.h"
#include "codec/arrow/row_sizes.h"
#include "codec/avro/container.h"
#include "codec/avro/rows.h"
#include "codec/records/typed_rows.h"
#include "connectors/files/scan.h"
#include "storage/arrow_io.h"
#include "table/parquet/reader.h"

namespace freshet::connectors {
namespace {

using Kinds = Format::Kind;

class TypedScan : public FileScan {
 public:
  explicit TypedScan(OpenFile file) : file_(std::move(file)), next_row_(file_.range.anchor_lines) {}

  virtual Result<void> open() = 0;

  Result<std::optional<FileOutcome>> read(RawBatch& batch) final {
    TRY_ASSIGN(codec::BatchPtr rows, next_rows(batch));
    if (!rows) {
      TRY_ASSIGN(const std::uint32_t crc, checksum_of_range());
      return FileOutcome{file_.range.end, next_row_ - file_.range.anchor_lines, crc};
    }
    if (!columns_) has_foreign_types_ = !codec::from_arrow(*rows->schema());
    if (has_foreign_types_) {
      TRY_ASSIGN(rows, codec::without_foreign_types(rows, batch.warnings));
    }
    if (!columns_) {
      TRY_ASSIGN(const Schema stated, codec::from_arrow(*rows->schema()));
      TRY(codec::check_stated(stated, file_.decoding));
      columns_ = codec::to_arrow(stated);
    }
    auto storable = codec::conform(*rows, columns_);
    if (!storable) {
      storable = codec::conform(*rows, columns_, codec::Nanoseconds::cut);
      batch.warnings.insert(codec::kNanosecondsWarning);
    }
    TRY_ASSIGN(batch.form.rows, std::move(storable));
    batch.size_of_rows = arrow::util::TotalBufferSize(*rows);
    first_row_ = std::exchange(next_row_, next_row_ + rows->num_rows());
    kept_.resize(rows->num_rows());
    std::ranges::iota(kept_, 0);
    if (arrow::util::TotalBufferSize(*batch.form.rows) > file_.decoding.max_record_size) TRY(refuse_large_rows(batch));
    batch.records.resize(kept_.size());
    return std::nullopt;
  }

  Result<Origin> origin(std::size_t record) final { return origin_of_row(kept_[record]); }

 protected:
  // Null at the end.
  virtual Result<codec::BatchPtr> next_rows(RawBatch& batch) = 0;
  virtual Result<std::uint32_t> checksum_of_range() {
    return checksum(*file_.object, file_.range.begin, file_.range.end);
  }

  OpenFile file_;

 private:
  [[nodiscard]] Origin origin_of_row(std::int32_t row) const {
    return {.file = file_.name, .line = first_row_ + row + 1};
  }

  Result<void> refuse_large_rows(RawBatch& batch) {
    const std::vector<Bytes> sizes = codec::row_sizes(*batch.form.rows);
    const Bytes most = file_.decoding.max_record_size;
    payloads_.clear();
    for (const std::int32_t row : kept_) {
      if (sizes[row] <= most) continue;
      TRY_ASSIGN(const codec::BatchPtr alone, codec::take_rows(batch.form.rows, {&row, 1}));
      TRY_ASSIGN(const auto json, codec::rows_as_json(*alone));
      const std::string_view whole = dynamic_cast<const arrow::StringArray&>(*json).GetView(0);
      batch.refused.push_back(
          too_large(origin_of_row(row), payloads_.emplace_back(whole.substr(0, kKeptOfOversized)), most));
      batch.refused.back().payload_is_whole = std::ssize(whole) <= kKeptOfOversized;
    }
    if (std::erase_if(kept_, [&](std::int32_t row) { return sizes[row] > most; }) == 0) return {};
    TRY_ASSIGN(batch.form.rows, codec::take_rows(batch.form.rows, kept_));
    return {};
  }

  std::shared_ptr<arrow::Schema> columns_;
  bool has_foreign_types_ = false;
  std::vector<std::int32_t> kept_;    // The row of each record in the batch.
  std::deque<std::string> payloads_;  // Of the others.
  std::int64_t first_row_ = 0;
  std::int64_t next_row_;
};

class AvroScan final : public TypedScan {
 public:
  using TypedScan::TypedScan;

  // A file that has grown goes on with a block, after the same header.
  Result<void> open() override {
    start_at(0);
    TRY_ASSIGN(header_, codec::avro::read_header(*stream_));
    TRY_ASSIGN(codec::avro::Node schema, codec::avro::parse_schema(header_.metadata["avro.schema"]));
    TRY_ASSIGN(parser_, codec::avro::DatumParser::make(std::move(schema), file_.decoding));
    if (file_.range.begin > 0) start_at(file_.range.begin);
    return {};
  }

 private:
  void start_at(Bytes begin) {
    auto stored = std::make_unique<ObjectStream>(*file_.object, begin, file_.range.end);
    stored_ = stored.get();
    stream_ =
        codec::decompress_layers(file_.content.compression, std::move(stored), file_.format.max_decompressed_size);
  }

  Result<codec::BatchPtr> next_rows(RawBatch& batch) override {
    std::size_t count = 0;
    for (Bytes size = 0; count < kBatchRecords && size < kBatchSize; ++count, --block_.count) {
      TRY_ASSIGN(const bool more, reach_record());
      if (!more) break;
      size += std::ssize(unread_);
      TRY(within("it is damaged", parser_->append_first(unread_)));
      size -= std::ssize(unread_);
    }
    if (std::string warning = parser_->warning(); !warning.empty()) batch.warnings.insert(std::move(warning));
    return count == 0 ? nullptr : parser_->finish();
  }

  Result<bool> reach_record() {
    while (block_.count == 0) {
      if (!unread_.empty()) return invalid("it is damaged: a block holds more than its records");
      TRY_ASSIGN(auto block, codec::avro::read_block(*stream_, header_));
      if (!block) return false;
      block_ = *std::move(block);
      unread_ = block_.records;
    }
    return true;
  }

  Result<std::uint32_t> checksum_of_range() override { return stored_->finish_checksum(); }

  codec::StreamPtr stream_;
  ObjectStream* stored_ = nullptr;  // Under `stream_`.
  codec::avro::Header header_;
  std::unique_ptr<codec::avro::DatumParser> parser_;
  codec::avro::Block block_;
  std::string_view unread_;
};

// Arrow reports a store that failed and a file that is damaged alike, so this remembers which it was.
class WatchedReader final : public storage::ObjectReader {
 public:
  WatchedReader(storage::ObjectReader& object, Bytes size, Result<void>& fetched)
      : object_(object), size_(size), fetched_(fetched) {}
  [[nodiscard]] Bytes size() const override { return size_; }
  [[nodiscard]] std::int64_t stamp() const override { return object_.stamp(); }
  Result<Bytes> read(Bytes offset, std::span<char> into) override {
    auto count = object_.read(offset, into);
    if (!count) fetched_ = std::unexpected(count.error());
    return count;
  }

 private:
  storage::ObjectReader& object_;
  Bytes size_;
  Result<void>& fetched_;
};

// Parquet and ORC, which are read from their footers.
class ColumnarScan final : public TypedScan {
 public:
  using TypedScan::TypedScan;

  Result<void> open() override {
    const bool is_parquet = file_.content.kind == Kinds::parquet;
    const std::string_view mark = is_parquet ? "PAR1" : "ORC";
    if (file_.content.compression != codec::Compression::none)
      return invalid("it is compressed as a whole; decompress it first");
    if (!mark.starts_with(file_.content.stored_head.substr(0, mark.size())))
      return invalid("it is not {} file", is_parquet ? "a Parquet" : "an ORC");
    if (file_.range.begin > 0) return cannot_grow();
    TRY_ASSIGN(const std::string tail, file_.object->read_text(std::max<Bytes>(0, file_.range.end - 4), 4));
    // ORC's first releases put no mark at the end, so there only opening the file tells.
    const bool is_closed = tail.starts_with(mark) && file_.range.end >= 8;
    if (!is_closed && is_parquet) return codec::cut_short("it has no footer");
    auto object = std::make_unique<WatchedReader>(*file_.object, file_.range.end, fetched_);
    if (is_parquet) {
      TRY_ASSIGN(parquet_, judged(table::ParquetReader::open(std::move(object), "Parquet", {},
                                                             table::ParquetReader::Writer::other)));
      return {};
    }
    auto orc = judged(checked(arrow::adapters::orc::ORCFileReader::Open(storage::as_arrow_file(std::move(object)),
                                                                        arrow::default_memory_pool())));
    if (!orc && fetched_ && !is_closed) return codec::cut_short("it has no footer");
    TRY_ASSIGN(orc_, std::move(orc));
    TRY_ASSIGN(const std::int64_t rows, orc_batch_rows());
    TRY_ASSIGN(orc_batches_, judged(checked(orc_->GetRecordBatchReader(rows, {}))));
    return {};
  }

 private:
  // Rows may share long values through a dictionary, which the file's size does not show. So the first few are
  // measured.
  Result<std::int64_t> orc_batch_rows() {
    constexpr std::int64_t kMeasuredRows = 8;
    TRY_ASSIGN(const auto probe, judged(checked(orc_->GetRecordBatchReader(kMeasuredRows, {}))));
    TRY_ASSIGN(const codec::BatchPtr first, judged(checked(probe->Next())));
    const Bytes measured = first ? arrow::util::TotalBufferSize(*first) : 0;
    const std::int64_t by_file = kMiB * orc_->NumberOfRows() / file_.range.end;
    return std::clamp<std::int64_t>(std::min(by_file, 4 * kBatchSize * kMeasuredRows / (measured + 1)), 1,
                                    kBatchRecords);
  }

  Result<codec::BatchPtr> next_rows(RawBatch& /*batch*/) override {
    TRY_ASSIGN(codec::BatchPtr rows, judged(parquet_ ? parquet_->next() : checked(orc_batches_->Next())));
    if (rows) TRY(judged(checked(rows->Validate())));
    return rows;
  }

  template <class T>
  [[nodiscard]] Result<T> judged(Result<T> result) const {
    TRY(fetched_);
    if (result) return result;
    return invalid("it is damaged ({})", excerpt(result.error().message, 200));
  }

  Result<void> fetched_;
  std::unique_ptr<table::ParquetReader> parquet_;
  std::unique_ptr<arrow::adapters::orc::ORCFileReader> orc_;
  std::shared_ptr<arrow::RecordBatchReader> orc_batches_;
};

}  // namespace

Result<std::unique_ptr<FileScan>> open_typed_scan(OpenFile file) {
  std::unique_ptr<TypedScan> scan;
  if (file.content.kind == Kinds::avro) {
    scan = std::make_unique<AvroScan>(std::move(file));
  } else {
    scan = std::make_unique<ColumnarScan>(std::move(file));
  }
  TRY(scan->open());
  return scan;
}

}  // namespace freshet::connectors
