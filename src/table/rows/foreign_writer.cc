#include "table/rows/foreign_writer.h"

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/writer.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>

#include <utility>

#include "base/arrow_result.h"
#include "storage/arrow_io.h"
#include "table/iceberg/foreign_types.h"
#include "table/parquet/compression.h"
#include "table/parquet/statistics.h"
#include "table/rows/foreign_values.h"

namespace freshet::table {
namespace {

Schema with_literal_kinds(Schema fields) {
  for (Field& field : fields) {
    field.kind = iceberg::literal_kind(field);
    field.children = with_literal_kinds(std::move(field.children));
  }
  return fields;
}

// Arrow's encoder does not count NaNs. Without that count, an engine would take a float's bounds to hold for all rows.
void drop_float_bounds(const Schema& fields, DataFile& file) {
  for (const Field& field : fields) {
    drop_float_bounds(field.children, file);
    if (field.kind != Kind::float32 && field.kind != Kind::float64) continue;
    file.lower_bounds.erase(field.id);
    file.upper_bounds.erase(field.id);
  }
}

// Leaves the stream below open when Arrow closes this one, as it also does for a file that is given up. Only closing
// the stream below makes the object appear.
class UnclosedStream final : public arrow::io::OutputStream {
 public:
  explicit UnclosedStream(std::shared_ptr<arrow::io::OutputStream> below) : below_(std::move(below)) {}

  using arrow::io::OutputStream::Write;
  arrow::Status Write(const void* bytes, std::int64_t size) override { return below_->Write(bytes, size); }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return below_->Tell(); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return below_->closed(); }

 private:
  std::shared_ptr<arrow::io::OutputStream> below_;
};

class ForeignWriter final : public ParquetWriter {
 public:
  ForeignWriter(std::string path, const Schema& schema, Bytes row_group_size)
      : path_(std::move(path)), schema_(schema), row_group_size_(row_group_size) {}

  Result<void> open(storage::Store& store) {
    arrow::FieldVector fields;
    fields.reserve(schema_.size());
    for (const Field& field : schema_) fields.push_back(stored_field(field));
    stored_schema_ = arrow::schema(std::move(fields));
    parquet::WriterProperties::Builder properties;
    properties.compression(arrow::Compression::ZSTD);
    properties.codec_options(std::make_shared<arrow::util::ZstdCodecOptions>(page_compression()));
    properties.enable_store_decimal_as_integer()->enable_page_checksum()->enable_write_page_index();
    TRY_ASSIGN(auto object, store.create(path_));
    stream_ = storage::as_arrow_stream(std::move(object));
    TRY_ASSIGN(file_, checked(parquet::arrow::FileWriter::Open(*stored_schema_, arrow::default_memory_pool(),
                                                               std::make_shared<UnclosedStream>(stream_),
                                                               properties.build())));
    return checked(file_->AddKeyValueMetadata(footer_keys()));
  }

  Result<void> append(const arrow::RecordBatch& rows) override try {
    if (row_group_bytes_ >= row_group_size_) {
      TRY(checked(file_->NewBufferedRowGroup()));
      row_group_bytes_ = 0;
    }
    row_group_bytes_ += arrow::util::ReferencedBufferSize(rows).ValueOr(0);
    arrow::ArrayVector columns = rows.columns();
    for (std::size_t index = 0; index < columns.size(); ++index) {
      TRY_ASSIGN(columns[index], stored_values(columns[index], schema_[index]));
    }
    return checked(file_->WriteRecordBatch(*arrow::RecordBatch::Make(stored_schema_, rows.num_rows(), columns)));
  } catch (const parquet::ParquetException& error) {
    return fail(Fault::transient, "{}", error.what());
  }

  [[nodiscard]] Bytes size() const override { return stream_->Tell().ValueOr(0); }

  Result<DataFile> finish() override try {
    TRY(checked(file_->Close()));
    DataFile file = describe_parquet(*file_->metadata(), with_literal_kinds(schema_));
    drop_float_bounds(schema_, file);
    file.path = path_;
    file.size = size();
    TRY(checked(stream_->Close()));
    return file;
  } catch (const parquet::ParquetException& error) {
    return fail(Fault::transient, "{}", error.what());
  }

 private:
  std::string path_;
  const Schema& schema_;
  Bytes row_group_size_;
  std::shared_ptr<arrow::Schema> stored_schema_;
  std::shared_ptr<arrow::io::OutputStream> stream_;
  std::unique_ptr<parquet::arrow::FileWriter> file_;
  Bytes row_group_bytes_ = 0;
};

}  // namespace

Result<std::unique_ptr<ParquetWriter>> create_data_file(storage::Store& store, const std::string& path,
                                                        const Schema& schema, Bytes row_group_size,
                                                        std::vector<int> key_ids, bool is_short_lived) {
  if (!iceberg::has_foreign_types(schema))
    return ParquetWriter::create(store, path, schema, row_group_size, std::move(key_ids), is_short_lived);
  auto file = std::make_unique<ForeignWriter>(path, schema, row_group_size);
  TRY(file->open(store));
  return file;
}

}  // namespace freshet::table
