#include "table/parquet/encoder/column_chunk.h"

#include <arrow/io/interfaces.h>
#include <parquet/exception.h>
#include <parquet/metadata.h>
#include <parquet/page_index.h>
#include <parquet/size_statistics.h>

#include <algorithm>
#include <bit>
#include <bitset>
#include <limits>

#include "table/parquet/encoder/plain.h"
#include "table/parquet/encoder/runs.h"

namespace freshet::table::encoder {
namespace {

using parquet::Encoding;

// A page stays in the processor's cache from its first value until it is compressed.
constexpr std::size_t kPageSize = 256 * kKiB;
constexpr std::size_t kPageSlots = 65536;
// After so many values it is decided whether a dictionary pays.
constexpr std::size_t kTrial = 4096;
// Longer bounds are left out, as Arrow's writer does.
constexpr std::size_t kLongestBound = 4096;

void append_levels(std::string& page, std::span<const std::uint8_t> levels, int greatest) {
  if (greatest == 0) return;
  const std::size_t start = page.size();
  page.append(kLengthSize, '\0');
  append_runs(page, levels, std::bit_width(static_cast<unsigned>(greatest)));
  const auto length = static_cast<std::uint32_t>(page.size() - start - kLengthSize);
  std::memcpy(&page[start], &length, kLengthSize);
}

void append_bits(std::string& page, std::string_view truths) {
  const std::size_t start = page.size();
  page.append((truths.size() + 7) / 8, '\0');
  for (std::size_t at = 0; at < truths.size(); ++at) {
    page[start + (at / 8)] = static_cast<char>(page[start + (at / 8)] | (truths[at] << (at % 8)));
  }
}

// No engine prunes by values inside lists.
bool has_statistics(const parquet::ColumnDescriptor& column) { return column.max_repetition_level() == 0; }

}  // namespace

ColumnChunk::ColumnChunk(const parquet::ColumnDescriptor& column, Compressor* compressor, bool is_key)
    : column_(column), compressor_(compressor) {
  const parquet::Type::type type = column.physical_type();
  uses_dictionary_ = type != parquet::Type::BOOLEAN && type != parquet::Type::FIXED_LEN_BYTE_ARRAY;
  if (uses_dictionary_) dictionary_.emplace(plain_width(column));
  if (is_key && BloomFilterBuilder::suits(column)) bloom_filter_.emplace();
  statistics_.set_null_count(0).set_is_signed(column.sort_order() == parquet::SortOrder::SIGNED);
}

void ColumnChunk::append(const arrow::Array& values, const Slots& slots, std::int64_t rows) {
  if (definition_.size() >= kPageSlots || plain_.size() >= kPageSize) end_page();
  definition_.append_range(slots.definition);
  repetition_.append_range(slots.repetition);
  rows_ += rows;
  nulls_ += std::ssize(slots.definition) - std::ssize(slots.rows);
  const std::size_t before = plain_.size();
  append_plain(plain_, column_, values, slots.rows);
  nans_ += count_nans(column_, std::string_view(plain_).substr(before));
  if (uses_dictionary_) look_up_values();
}

void ColumnChunk::look_up_values() {
  const bool on_trial = dictionary_->values_seen() < kTrial;
  plain_.erase(0, plain_.size() - dictionary_->encode(plain_, indexes_).size());
  const bool judged = on_trial && dictionary_->values_seen() >= kTrial;
  // A file that is not worth compressing is not worth a long trial.
  const bool pays = compressor_ != nullptr ? !judged || dictionary_->pays(/*more_follow=*/true)
                                           : dictionary_->pays(/*more_follow=*/false);
  if (!plain_.empty() || !pays) fall_back_to_plain();
}

// The open page's indexes become values again. Earlier pages keep the dictionary.
void ColumnChunk::fall_back_to_plain() {
  const std::string rest = std::exchange(plain_, {});
  dictionary_->decode(std::exchange(indexes_, {}), plain_);
  plain_ += rest;
  uses_dictionary_ = false;
  if (pages_.empty()) dictionary_.reset();
}

void ColumnChunk::append_values(std::string& page) {
  if (uses_dictionary_) {
    const int width = std::bit_width(std::max<std::size_t>(dictionary_->size(), 2) - 1);
    page += static_cast<char>(width);
    append_runs(page, indexes_, width);
  } else if (column_.physical_type() == parquet::Type::BOOLEAN) {
    append_bits(page, plain_);
  } else {
    page += plain_;
  }
}

void ColumnChunk::end_page() {
  const auto defined = static_cast<std::uint8_t>(column_.max_definition_level());
  for (std::uint8_t& level : definition_) level = std::min(level, defined);
  std::string page;
  append_levels(page, repetition_, column_.max_repetition_level());
  append_levels(page, definition_, defined);
  append_values(page);
  const Encoding::type encoding = uses_dictionary_ ? Encoding::RLE_DICTIONARY : Encoding::PLAIN;
  pages_.push_back({data_page(compressor_, page, std::ssize(definition_), encoding), summarize_page(),
                    std::exchange(rows_in_pages_, rows_)});
  ++pages_by_encoding_[encoding];
  slots_in_pages_ += std::ssize(definition_);
  bytes_in_pages_ += std::ssize(pages_.back().stored.bytes);
  definition_.clear();
  repetition_.clear();
  indexes_.clear();
  plain_.clear();
  nulls_ = 0;
}

// Returns the open page's entry in the page index, and adds its values to the chunk's bounds and Bloom filter.
parquet::EncodedStatistics ColumnChunk::summarize_page() {
  const std::string_view new_values =
      uses_dictionary_ ? dictionary_->values_from(entries_in_pages_) : std::string_view(plain_);
  if (bloom_filter_) bloom_filter_->add(column_, new_values);
  parquet::EncodedStatistics page;
  if (has_statistics(column_)) {
    widen_bounds(page, column_, new_values);
    if (uses_dictionary_) take_in_reused_values(page);
    merge_bounds(statistics_, column_, page);
    shorten_bounds(page, column_);
    page.set_null_count(nulls_).all_null_value = nulls_ == std::ssize(definition_);
    statistics_.null_count += nulls_;
  }
  if (uses_dictionary_) entries_in_pages_ = dictionary_->size();
  return page;
}

// Widens the open page's bounds by the dictionary values that earlier pages brought in. A page that reuses very many
// of those takes the earlier pages' bounds whole: comparing the values again would cost much, and narrow little.
void ColumnChunk::take_in_reused_values(parquet::EncodedStatistics& page_bounds) const {
  constexpr std::size_t kVeryMany = 1024;
  const std::size_t enough = std::min(kVeryMany, entries_in_pages_);
  std::bitset<std::numeric_limits<Dictionary::Index>::max() + 1> is_reused;
  std::vector<Dictionary::Index> reused;
  for (const Dictionary::Index index : indexes_) {
    if (reused.size() == enough) break;
    if (index >= entries_in_pages_ || is_reused[index]) continue;
    is_reused[index] = true;
    reused.push_back(index);
  }
  if (reused.size() == enough) return merge_bounds(page_bounds, column_, statistics_);
  std::string values;
  dictionary_->decode(reused, values);
  widen_bounds(page_bounds, column_, values);
}

Bytes ColumnChunk::memory() const {
  const std::size_t open = definition_.size() + repetition_.size() + std::span(indexes_).size_bytes() + plain_.size();
  return bytes_in_pages_ + static_cast<Bytes>(open + (dictionary_ ? dictionary_->memory() : 0) +
                                              (bloom_filter_ ? bloom_filter_->memory() : 0));
}

// Spark and DuckDB order NaN above every number, and skip whatever has bounds that rule a value out. So a chunk that
// holds NaN gets no bounds, neither in the footer nor in the page index.
parquet::EncodedStatistics ColumnChunk::footer_statistics() const {
  parquet::EncodedStatistics statistics = statistics_;
  statistics.ApplyStatSizeLimits(kLongestBound);
  if (statistics.has_min && statistics.has_max && nans_ == 0) {
    statistics.is_min_value_exact = statistics.is_max_value_exact = true;
  } else {
    statistics.ClearMinMax();
  }
  return statistics;
}

Bytes ColumnChunk::write(arrow::io::OutputStream& file, parquet::ColumnChunkMetaDataBuilder& footer,
                         parquet::PageIndexBuilder& page_index, int column_number) {
  if (uses_dictionary_ && pages_.empty() && !dictionary_->pays(/*more_follow=*/false)) fall_back_to_plain();
  end_page();
  PARQUET_ASSIGN_OR_THROW(const Bytes begin, file.Tell());
  Bytes end = begin;
  Bytes uncompressed = 0;
  const auto write_page = [&](const StoredPage& page) {
    PARQUET_THROW_NOT_OK(file.Write(page.bytes));
    end += std::ssize(page.bytes);
    uncompressed += page.uncompressed_size;
  };
  if (dictionary_) write_page(dictionary_page(compressor_, dictionary_->page(), std::ssize(*dictionary_)));
  const Bytes data_begin = end;
  parquet::OffsetIndexBuilder& offsets = *page_index.GetOffsetIndexBuilder(column_number);
  for (const EndedPage& page : pages_) {
    offsets.AddPage(end, static_cast<std::int32_t>(page.stored.bytes.size()), page.first_row);
    write_page(page.stored);
  }
  offsets.Finish(0);
  if (has_statistics(column_) && nans_ == 0) {
    parquet::ColumnIndexBuilder& bounds = *page_index.GetColumnIndexBuilder(column_number);
    for (const EndedPage& page : pages_) bounds.AddPage(page.statistics, {});
    bounds.Finish();
  }
  if (has_statistics(column_)) footer.SetStatistics(footer_statistics());
  footer.Finish(slots_in_pages_, dictionary_ ? begin : 0, /*index_page_offset=*/-1, data_begin, end - begin,
                uncompressed, dictionary_.has_value(), dictionary_ && !uses_dictionary_, {{Encoding::PLAIN, 1}},
                pages_by_encoding_);
  return uncompressed;
}

}  // namespace freshet::table::encoder
