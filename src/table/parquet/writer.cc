// The pages are ours: Arrow's encoder takes several times as long. The Parquet library writes indexes and footer.
#include "table/parquet/writer.h"

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_writer.h>
#include <parquet/page_index.h>

#include <algorithm>
#include <map>

#include "base/arrow_result.h"
#include "codec/arrow/arrow_schema.h"
#include "storage/arrow_io.h"
#include "table/parquet/encoder/column_chunk.h"
#include "table/parquet/statistics.h"

namespace freshet::table {
namespace {

constexpr std::string_view kMagic = "PAR1";
// A page can end only between slices.
constexpr std::int64_t kSliceRows = 4096;

std::shared_ptr<parquet::WriterProperties> properties(bool is_compressed) {
  parquet::WriterProperties::Builder builder;
  builder.compression(is_compressed ? arrow::Compression::ZSTD : arrow::Compression::UNCOMPRESSED);
  return builder.enable_store_decimal_as_integer()->build();
}

class FileWriter final : public ParquetWriter {
 public:
  FileWriter(std::string path, const Schema& schema, Bytes row_group_size, std::vector<int> key_ids)
      : path_(std::move(path)),
        schema_(schema),
        arrow_schema_(codec::to_arrow(schema)),
        row_group_size_(row_group_size),
        key_ids_(std::move(key_ids)) {}

  Result<void> open(storage::Store& store, bool is_short_lived) {
    const auto settings = properties(/*is_compressed=*/!is_short_lived);
    TRY(checked(parquet::arrow::ToParquetSchema(arrow_schema_.get(), *settings, &columns_)));
    if (!is_short_lived) compressors_.resize(columns_->num_columns());
    footer_ = parquet::FileMetaDataBuilder::Make(columns_.get(), settings);
    page_index_ = parquet::PageIndexBuilder::Make(columns_.get());
    TRY_ASSIGN(auto object, store.create(path_));
    stream_ = storage::as_arrow_stream(std::move(object));
    return checked(stream_->Write(kMagic));
  }

  Result<void> append(const arrow::RecordBatch& rows) override try {
    if (!rows.schema()->Equals(*arrow_schema_)) return fail(Fault::internal, "{}: rows of another schema", path_);
    if (std::max(row_group_bytes_, memory()) >= row_group_size_) end_row_group();
    row_group_bytes_ += arrow::util::ReferencedBufferSize(rows).ValueOr(0);
    for (std::int64_t first = 0; first < rows.num_rows(); first += kSliceRows) {
      TRY(add(*rows.Slice(first, kSliceRows)));
    }
    return {};
  } catch (const parquet::ParquetException& error) {
    return fail(Fault::transient, "{}", error.what());
  }

  [[nodiscard]] Bytes size() const override { return stream_->Tell().ValueOr(0); }

  Result<DataFile> finish() override try {
    end_row_group();
    write_page_index();
    footer_->SetIndexLocations(parquet::IndexKind::kBloomFilter, bloom_filters_);
    const auto footer = footer_->Finish(footer_keys());
    parquet::WriteFileMetaData(*footer, stream_.get());
    DataFile file = describe_parquet(*footer, schema_);
    describe_floats(file);
    file.path = path_;
    file.size = size();
    TRY(checked(stream_->Close()));
    return file;
  } catch (const parquet::ParquetException& error) {
    return fail(Fault::transient, "{}", error.what());
  }

 private:
  // What the footer cannot say of a float or double column, over all row groups.
  struct Floats {
    std::int64_t nans = 0;
    parquet::EncodedStatistics bounds;
  };

  Result<void> add(const arrow::RecordBatch& rows) {
    chunks_.reserve(columns_->num_columns());
    while (std::ssize(chunks_) < columns_->num_columns()) {
      const parquet::ColumnDescriptor& column = *columns_->Column(static_cast<int>(chunks_.size()));
      chunks_.emplace_back(column, compressors_.empty() ? nullptr : &compressors_[chunks_.size()],
                           std::ranges::contains(key_ids_, column.schema_node()->field_id()));
    }
    rows_ += rows.num_rows();
    auto chunk = chunks_.begin();
    return encoder::shred(
        rows, [&](const auto& values, const auto& slots) { (chunk++)->append(values, slots, rows.num_rows()); });
  }

  // Dictionaries can take more than the rows that they hold.
  [[nodiscard]] Bytes memory() const {
    Bytes held = 0;
    for (const encoder::ColumnChunk& chunk : chunks_) held += chunk.memory();
    return held;
  }

  void end_row_group() {
    if (rows_ == 0) return;
    parquet::RowGroupMetaDataBuilder& group = *footer_->AppendRowGroup();
    page_index_->AppendRowGroup();
    Bytes uncompressed = 0;
    for (int column = 0; column < std::ssize(chunks_); ++column) {
      uncompressed += chunks_[column].write(*stream_, *group.NextColumnChunk(), *page_index_, column);
      note_floats(*columns_->Column(column), chunks_[column]);
    }
    group.set_num_rows(std::exchange(rows_, 0));
    group.Finish(uncompressed);
    write_bloom_filters();
    chunks_.clear();
    row_group_bytes_ = 0;
    ++row_groups_;
  }

  // They follow their row group, so that they need not be held until the file ends.
  void write_bloom_filters() {
    for (int column = 0; column < std::ssize(chunks_); ++column) {
      const auto& filter = chunks_[column].bloom_filter();
      if (!filter) continue;
      const Bytes begin = size();
      filter->write(*stream_);
      bloom_filters_.push_back({{row_groups_, column}, {begin, static_cast<std::int32_t>(size() - begin)}});
    }
  }

  void write_page_index() {
    page_index_->Finish();
    const auto written = page_index_->WriteTo(stream_.get());
    footer_->SetIndexLocations(parquet::IndexKind::kColumnIndex, written.column_index_locations);
    footer_->SetIndexLocations(parquet::IndexKind::kOffsetIndex, written.offset_index_locations);
  }

  void note_floats(const parquet::ColumnDescriptor& column, const encoder::ColumnChunk& chunk) {
    if (!encoder::is_floating(column)) return;
    Floats& floats = floats_[column.schema_node()->field_id()];
    floats.nans += chunk.nans();
    encoder::merge_bounds(floats.bounds, column, chunk.bounds());
  }

  // Iceberg counts NaN apart, so its bounds are those of the other values even where the footer has none.
  void describe_floats(DataFile& file) const {
    for (const auto& [id, floats] : floats_) {
      file.nan_counts[id] = floats.nans;
      if (!floats.bounds.has_min) continue;
      file.lower_bounds[id] = floats.bounds.min();
      file.upper_bounds[id] = floats.bounds.max();
    }
  }

  std::string path_;
  const Schema& schema_;
  std::shared_ptr<arrow::Schema> arrow_schema_;
  Bytes row_group_size_;
  std::vector<int> key_ids_;
  std::shared_ptr<parquet::SchemaDescriptor> columns_;
  std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
  std::vector<encoder::Compressor> compressors_;  // One for each column, or none.
  std::shared_ptr<arrow::io::OutputStream> stream_;

  // The row groups that have ended.
  std::int32_t row_groups_ = 0;
  std::unique_ptr<parquet::PageIndexBuilder> page_index_;
  parquet::IndexLocations bloom_filters_;
  std::map<int, Floats> floats_;  // By field id.

  // The open row group.
  std::vector<encoder::ColumnChunk> chunks_;
  std::int64_t rows_ = 0;
  Bytes row_group_bytes_ = 0;
};

}  // namespace

// Spark 3 refuses dates before 1582 and timestamps before 1900, unless the footer names a Spark whose calendar is the
// proleptic Gregorian one, as ours is. 3.1.0 is the first release that used it for every type.
std::shared_ptr<const arrow::KeyValueMetadata> footer_keys() {
  return arrow::key_value_metadata({"org.apache.spark.version"}, {"3.1.0"});
}

Result<std::unique_ptr<ParquetWriter>> ParquetWriter::create(storage::Store& store, const std::string& path,
                                                             const Schema& schema, Bytes row_group_size,
                                                             std::vector<int> key_ids, bool is_short_lived) {
  auto file = std::make_unique<FileWriter>(path, schema, row_group_size, std::move(key_ids));
  TRY(file->open(store, is_short_lived));
  return file;
}

}  // namespace freshet::table
