#pragma once

#include <arrow/io/type_fwd.h>
#include <parquet/statistics.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "table/parquet/encoder/dictionary.h"
#include "table/parquet/encoder/levels.h"
#include "table/parquet/encoder/page.h"
#include "table/parquet/encoder/summary.h"

namespace parquet {
class ColumnChunkMetaDataBuilder;
class PageIndexBuilder;
}  // namespace parquet

namespace freshet::table::encoder {

// One leaf column of one row group, held as compressed pages until the group ends. It starts with a dictionary, and
// goes on without if that does not pay. Like the Parquet library, it throws.
class ColumnChunk {
 public:
  // `column` and `compressor`, which may be null, must outlive the chunk. A column of the table's key gets a Bloom
  // filter, if its type suits one.
  ColumnChunk(const parquet::ColumnDescriptor& column, Compressor* compressor, bool is_key);

  // `slots` must cover whole rows, and `rows` is their number.
  void append(const arrow::Array& values, const Slots& slots, std::int64_t rows);
  [[nodiscard]] Bytes memory() const;
  // Writes the pages, and describes them in the footer and the page index. Returns their size before compression.
  Bytes write(arrow::io::OutputStream& file, parquet::ColumnChunkMetaDataBuilder& footer,
              parquet::PageIndexBuilder& page_index, int column_number);

  // These three are complete once the chunk has been written. The bounds leave NaN out.
  [[nodiscard]] const parquet::EncodedStatistics& bounds() const { return statistics_; }
  [[nodiscard]] std::int64_t nans() const { return nans_; }
  [[nodiscard]] const std::optional<BloomFilterBuilder>& bloom_filter() const { return bloom_filter_; }

 private:
  struct EndedPage {
    StoredPage stored;
    parquet::EncodedStatistics statistics;
    std::int64_t first_row = 0;
  };

  void look_up_values();
  void fall_back_to_plain();
  void end_page();
  void append_values(std::string& page);
  parquet::EncodedStatistics summarize_page();
  void take_in_reused_values(parquet::EncodedStatistics& page_bounds) const;
  [[nodiscard]] parquet::EncodedStatistics footer_statistics() const;

  const parquet::ColumnDescriptor& column_;
  Compressor* compressor_;
  std::optional<Dictionary> dictionary_;
  bool uses_dictionary_ = false;  // For the open page.
  std::int64_t rows_ = 0;
  std::int64_t nans_ = 0;

  // The pages that have ended.
  std::vector<EndedPage> pages_;
  std::map<parquet::Encoding::type, std::int32_t> pages_by_encoding_;
  std::int64_t slots_in_pages_ = 0;
  Bytes bytes_in_pages_ = 0;
  std::int64_t rows_in_pages_ = 0;
  std::size_t entries_in_pages_ = 0;  // The dictionary's size when the last page that uses it ended.
  parquet::EncodedStatistics statistics_;
  std::optional<BloomFilterBuilder> bloom_filter_;

  // The open page.
  std::vector<std::uint8_t> definition_;
  std::vector<std::uint8_t> repetition_;
  std::vector<Dictionary::Index> indexes_;
  std::string plain_;
  std::int64_t nulls_ = 0;
};

}  // namespace freshet::table::encoder
