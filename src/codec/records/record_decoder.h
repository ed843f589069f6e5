#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>

#include "codec/json/projection.h"
#include "codec/records/decoder.h"
#include "codec/records/path_columns.h"
#include "codec/records/writers.h"

namespace freshet::codec {

namespace csv {
struct Layout;
}

// What a batch's records need, besides the flow's format, to be understood. At most one is set.
struct RecordForm {
  std::shared_ptr<const csv::Layout> csv;
  // A row for each record, of types that a table can store. The records then have no bytes of their own.
  std::shared_ptr<arrow::RecordBatch> rows;
};

// Turns records of any format into rows of one schema, which it grows as they ask.
class RecordDecoder {
 public:
  // `format` must outlive it. `known` is what earlier records taught.
  RecordDecoder(const Format& format, Decoding decoding, Schema known, FindSchema find_schema);
  RecordDecoder(const RecordDecoder&) = delete;
  RecordDecoder& operator=(const RecordDecoder&) = delete;

  // From now on all other fields are passed over, whatever they hold.
  void decode_only(const FieldPaths& paths) { projection_ = std::make_unique<JsonProjection>(paths); }

  // From now on the values of these columns are counted, by kind.
  void count_kinds_of(KindTallies columns) { tallies_ = std::move(columns); }
  [[nodiscard]] const KindTallies& tallies() const { return tallies_; }
  // Whether any of those columns has met a value of another kind, so that its type may yet change.
  [[nodiscard]] bool has_mixed_kinds() const { return has_mixed_kinds_; }

  // The rows all have the schema as it is after the last record. `files` has the records' path columns, if any.
  Result<Decoded> decode(std::span<const std::string_view> records, const RecordForm& form,
                         std::span<const FileRun> files = {});

  // A record's body, and how that is written.
  struct Message {
    std::int32_t record = 0;
    const Writer* writer = nullptr;
    std::string_view body;
  };
  // For a caller that has found the writers itself.
  Result<Decoded> decode(std::span<const Message> messages);

  // A record of the last batch as the quarantine keeps it: its bytes, or as JSON if they do not stand alone.
  Result<std::string> payload(std::string_view record, std::size_t index, const RecordForm& form);

  [[nodiscard]] const Schema& schema() const { return schema_; }
  // Warnings about the fields and digits that the rows leave out of their records.
  [[nodiscard]] std::set<std::string> warnings() const;
  // By a column's path, a warning that quotes a value which could not be stored exactly.
  [[nodiscard]] const std::map<std::string, std::string>& changed_columns() const { return findings_.changed; }
  // By a column's path, a warning that quotes a value which keeps the column from being numbers or dates.
  [[nodiscard]] const std::map<std::string, std::string>& text_columns() const { return text_columns_; }
  // The columns that a CSV header has named, and that no row has filled.
  [[nodiscard]] std::set<std::string> blank_columns() const;

 private:
  struct Group;

  Result<Decoded> decode_own_fields(std::span<const std::string_view> records, const RecordForm& form);
  Result<Decoded> decode_with_paths(std::span<const std::string_view> records, const RecordForm& form,
                                    std::vector<FileRun> files);
  void set_required(const std::set<std::string>& columns, bool required);
  Result<Decoded> decode_csv(std::span<const std::string_view> records, const csv::Layout& layout);
  Result<Decoded> decode_messages(std::span<const std::string_view> records);
  Result<Decoded> decode_groups(std::span<const Message> messages);
  Result<Decoded> finish_batch(Decoded decoded);
  Result<Decoded> decode_group(const Writer& writer, const Group& group);
  // With `has_stated_types`, a registry's schema gave the types, so the kinds of the values are not counted.
  Result<Decoded> decode_json(std::span<const std::string_view> records, bool has_stated_types = false);
  Result<Decoded> decode_projected_csv(std::span<const std::string_view> records, const csv::Layout& layout);
  Result<Decoded> decode_typed_rows(const Rows& rows, const Schema& stated);
  [[nodiscard]] Schema projected(Schema stated) const;
  void learn(const Schema& stated);

  Decoding decoding_;
  // The source is a table, whose current columns replace whatever schema the decoder has learned before.
  bool follows_tables_;
  bool is_headerless_json_;  // Records without a RecordForm are JSON, and never have a registry's header.
  std::shared_ptr<const csv::Layout> message_layout_;  // Set if each message of a stream is a line of CSV.
  Writers writers_;
  Schema schema_;
  std::unique_ptr<Decoder> json_;
  std::unique_ptr<JsonProjection> projection_;
  // The batch that payload() last turned into JSON, and the result.
  std::shared_ptr<arrow::RecordBatch> last_typed_rows_;
  std::shared_ptr<arrow::Array> rows_as_json_;
  Findings findings_;
  std::map<std::string, std::string> text_columns_;
  std::set<std::string> named_columns_;  // Named by a CSV header, but empty in the sampled rows.
  KindTallies tallies_;
  bool has_mixed_kinds_ = false;
  std::set<std::string> warnings_;
};

}  // namespace freshet::codec
