#include "table/parquet/reader.h"

#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include "base/arrow_result.h"
#include "base/damage.h"
#include "base/text.h"
#include "storage/arrow_io.h"
#include "table/parquet/batch_size.h"

namespace freshet::table {
namespace {

// Arrow gives one kind of status for a failed read and for bytes that make no sense. This tells the two apart.
class FailureNotingReader final : public storage::ObjectReader {
 public:
  FailureNotingReader(std::unique_ptr<storage::ObjectReader> object, bool& failed)
      : object_(std::move(object)), failed_(failed) {}

  [[nodiscard]] Bytes size() const override { return object_->size(); }
  [[nodiscard]] std::int64_t stamp() const override { return object_->stamp(); }
  Result<Bytes> read(Bytes offset, std::span<char> into) override {
    auto count = object_->read(offset, into);
    failed_ |= !count;
    return count;
  }

 private:
  std::unique_ptr<storage::ObjectReader> object_;
  bool& failed_;
};

}  // namespace

Result<std::unique_ptr<ParquetReader>> ParquetReader::open(storage::Store& store, const std::string& path,
                                                           const Filter& wanted) {
  TRY_ASSIGN(auto object, store.open(path));
  return open(std::move(object), path, wanted);
}

Result<std::unique_ptr<ParquetReader>> ParquetReader::open(std::unique_ptr<storage::ObjectReader> object,
                                                           const std::string& name, const Filter& wanted,
                                                           Writer writer) {
  std::unique_ptr<ParquetReader> reader(new ParquetReader);
  reader->path_ = name;
  auto noting = std::make_unique<FailureNotingReader>(std::move(object), reader->store_failed_);
  parquet::ReaderProperties streaming;
  streaming.enable_buffered_stream();
  streaming.set_page_checksum_verification(true);
  parquet::arrow::FileReaderBuilder builder;
  TRY(reader->check_status(builder.Open(storage::as_arrow_file(std::move(noting)), streaming)));
  parquet::ArrowReaderProperties properties(/*use_threads=*/false);
  properties.set_pre_buffer(false);
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);  // Nanoseconds would overflow in the year 2262.
  std::int64_t rows = batch_rows(*builder.raw_reader()->metadata());
  if (writer == Writer::other) TRY(reader->check_status(limit_by_dictionaries(*builder.raw_reader(), rows)));
  properties.set_batch_size(rows);

  TRY_ASSIGN(reader->file_, within(name, checked(builder.properties(properties)->Build())));
  const auto footer = reader->file_->parquet_reader()->metadata();

  for (int column = 0; column < footer->num_columns(); ++column) {
    const parquet::schema::Node* root = footer->schema()->GetColumnRoot(column);
    if (!wanted || wanted(root->name(), root->field_id())) reader->columns_.push_back(column);
  }
  TRY(reader->seek(0));
  return reader;
}

Result<std::int64_t> ParquetReader::seek(std::int64_t row) {
  const auto footer = file_->parquet_reader()->metadata();
  std::vector<int> groups;
  std::int64_t first = 0;
  rows_left_ = 0;
  for (int group = 0; group < footer->num_row_groups(); ++group) {
    if (const std::int64_t rows = footer->RowGroup(group)->num_rows(); groups.empty() && first + rows <= row) {
      first += rows;
    } else {
      groups.push_back(group);
      rows_left_ += rows;
    }
  }
  auto batches = file_->GetRecordBatchReader(groups, columns_);
  TRY(check_status(batches.status()));
  batches_ = *std::move(batches);
  return first;
}

ParquetReader::~ParquetReader() = default;

Result<codec::BatchPtr> ParquetReader::next() {
  codec::BatchPtr rows;
  TRY(check_status(batches_->ReadNext(&rows)));
  if (rows) rows_left_ -= rows->num_rows();
  // No checksum covers the header of a page, which says how many values the page has.
  if (!rows && rows_left_ > 0) return damaged_file(path_, "its pages hold fewer rows than its footer says");
  return rows;
}

Result<void> ParquetReader::check_status(const arrow::Status& status) const {
  if (!store_failed_ && (status.IsIOError() || status.IsInvalid()))
    return damaged_file(path_, excerpt(status.message(), 200));
  return within(path_, checked(status));
}

std::shared_ptr<arrow::Schema> ParquetReader::schema() const { return batches_->schema(); }

}  // namespace freshet::table
