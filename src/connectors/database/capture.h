// Turns a database's changes into the records of a family's log, and keeps the descriptions of its tables.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "connectors/database/database.h"
#include "connectors/database/log_record.h"
#include "connectors/database/spool.h"
#include "model/definition/family.h"

namespace freshet::connectors {

// A table whose rows the log cannot explain *awaits its start*. Once the log has been read to an end that was found
// after the table was described, its changes are logged again, and its member copies it.
class Capture final : public ChangeSink {
 public:
  struct Setup {
    const Family& family;
    LogPosition& position;
    Spool& spool;
    Bytes max_size = 0;
    std::function<Result<DatabaseCatalog>()> describe;
  };

  // All that `setup` refers to must outlive it. `tables` are those of the log, which goes as far as the position.
  Capture(Setup setup, std::vector<SourceTable> tables);

  Result<void> read_catalog();
  // Whether the database may have other tables than those that were read last.
  [[nodiscard]] bool has_old_catalog() const { return has_old_catalog_; }
  // An end of the log has just been found.
  void note_end_found() { found_after_end_.clear(); }
  // Whether some table can start only at a later end.
  [[nodiscard]] bool needs_later_end() const { return has_old_catalog_ || !found_after_end_.empty(); }
  // Call it once the log has been read to `end`. It starts the tables that were waiting for that.
  void start_tables(const LogEnd& end);

  [[nodiscard]] bool has_anything() const {
    return setup_.spool.size() > 0 || !to_mark_.empty() || has_new_descriptions_;
  }
  // All that was captured since the last clear().
  Result<CapturedRange> range();
  void clear();
  // The tables that are left out or were copied again, and why. A warning from the log is given only once.
  std::vector<std::string> take_warnings();

  [[nodiscard]] const std::vector<SourceTable>& tables() const override { return tables_; }
  Result<std::optional<int>> place_of(const std::string& log_id, std::span<const std::string> logged_columns) override;
  [[nodiscard]] std::int64_t revision() const override { return revision_; }
  void begin(std::int64_t commit_micros, std::string transaction) override;
  Result<void> change(int place, const codec::LoggedRow* before, codec::LoggedRow* after) override;
  Result<void> truncate(int place) override;
  void copy_again(int place, const std::string& why) override;
  void note_definitions_changed() override { has_old_catalog_ = true; }
  [[nodiscard]] bool is_full() const override { return setup_.spool.size() >= setup_.max_size; }

 private:
  // Which of a table's columns are in its key, and which are cut.
  struct Columns {
    std::vector<std::size_t> key;
    std::vector<std::size_t> cut;
  };

  void mark_cut_columns(SourceTable& table) const;
  void take_table(SourceTable table);
  void describe_anew(int place, SourceTable table);
  void index_tables();
  [[nodiscard]] std::optional<int> followed(const std::string& log_id) const;
  Result<void> add(int place, LogRecord::Kind kind, const codec::LoggedRow& row);

  Setup setup_;
  std::vector<SourceTable> tables_;  // A table that has been in the log keeps its place for good.
  std::vector<Columns> columns_;
  std::map<std::string, int> by_name_;
  std::map<std::string, int> by_log_id_;
  std::map<std::string, std::string> stored_;  // The descriptions, as the log keeps them.
  std::int64_t revision_ = 0;
  bool has_old_catalog_ = true;
  bool has_new_descriptions_ = false;
  std::set<int> to_mark_;          // The tables whose members a LogRecord::Kind::mark must wake.
  std::set<int> found_after_end_;  // The tables that were found to need a copy after the log's end was last found.
  std::vector<std::string> catalog_warnings_;
  std::set<std::string> log_warnings_;

  std::string transaction_;
  codec::avro::Writer record_;
  codec::LoggedRow trimmed_row_;  // A row without its cut columns, or only its key.
};

}  // namespace freshet::connectors
