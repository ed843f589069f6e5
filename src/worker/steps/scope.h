#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "codec/records/decoder.h"
#include "model/messages/ingest_job.h"
#include "model/schema/kind_tally.h"
#include "model/schema/quarantine.h"
#include "model/stored/checkpoint.h"
#include "model/stored/input_schemas.h"
#include "sql/row_query.h"

namespace freshet::worker {

// What SQL can know of a record besides its fields.
struct Provenance {
  std::function<Result<Origin>(std::size_t record)> origin;
  std::int64_t commit = 0;
  Time stream_time;
  bool passes_time_on = false;  // If set, each record has its own stream time, in its origin.
};

// What the steps of one task share: prepared SQL, the types that `parse_json` has learned, and what went wrong.
class Scope {
 public:
  Scope(const IngestJob& job, const InputSchemas& known, Provenance provenance);

  // Rows on which the SQL throws are rejected under `rule`.
  Result<sql::RowQuery::Output> run(sql::Form form, const Located& sql, const codec::Rows& rows,
                                    const std::string& rule);
  // For each row whether the predicate is true; unset for one that made it throw.
  Result<std::vector<std::optional<bool>>> test(const Located& predicate, const codec::Rows& rows,
                                                const std::string& rule);
  // Decodes JSON for the `parse_json` of `column`, whose decoder keeps the types that it learns between batches.
  Result<codec::Decoded> parse(const std::string& column, const std::optional<Field>& type,
                               std::span<const std::string_view> records);

  // Warns of a column that no record has had yet. Under a declared schema no record ever will, so then it fails.
  Result<void> note_missing(const Located& name, const arrow::RecordBatch& rows);

  void reject(codec::Rejection rejection) { rejections_.push_back(std::move(rejection)); }

  std::vector<codec::Rejection> take_rejections() { return std::exchange(rejections_, {}); }
  [[nodiscard]] const std::vector<Error>& missing() const { return missing_; }
  [[nodiscard]] std::map<std::string, Schema> parsed_schemas() const;
  [[nodiscard]] const Provenance& provenance() const { return provenance_; }

  // These are for `parse_json` what codec::RecordDecoder's are for the source.
  void count_kinds_of(std::map<std::string, KindTallies> columns) { tallies_ = std::move(columns); }
  [[nodiscard]] const std::map<std::string, KindTallies>& tallies() const { return tallies_; }
  [[nodiscard]] bool has_mixed_kinds() const { return has_mixed_kinds_; }
  [[nodiscard]] std::map<std::string, std::string> changed_columns() const;

 private:
  struct Prepared {
    std::shared_ptr<arrow::Schema> schema;
    std::unique_ptr<sql::RowQuery> query;
  };

  Result<sql::RowQuery*> prepared(sql::Form form, const Located& sql, const arrow::RecordBatch& rows,
                                  const std::string& rule);

  const IngestJob& job_;
  std::map<std::string, Schema> known_parsed_;
  Provenance provenance_;
  std::unique_ptr<sql::Engine> engine_;
  std::map<std::string, std::vector<Prepared>> queries_;
  std::map<std::string, std::unique_ptr<codec::Decoder>> parsers_;
  std::map<std::string, KindTallies> tallies_;
  bool has_mixed_kinds_ = false;
  bool names_are_final_;  // No later record can bring a new column.
  std::vector<codec::Rejection> rejections_;
  std::vector<Error> missing_;
};

}  // namespace freshet::worker
