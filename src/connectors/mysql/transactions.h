// Passes what MySQL's binlog says on to a family.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "codec/replication/binlog.h"
#include "connectors/database/database.h"

namespace freshet::connectors::mysql {

// The GTID of a transaction that Transactions gave to ChangeSink::begin.
codec::binlog::Gtid gtid_of(std::string_view transaction);

// Whatever the binlog does not spell out row by row makes the member copy its table again.
class Transactions final : public codec::binlog::Listener {
 public:
  // `options` must outlive it.
  Transactions(const DatabaseOptions& options, codec::binlog::GtidSet read)
      : options_(options), read_(std::move(read)) {}

  // Sets the sink for the events that follow.
  void give_to(ChangeSink& sink) { sink_ = &sink; }
  [[nodiscard]] const codec::binlog::GtidSet& read() const { return read_; }
  [[nodiscard]] bool is_in_transaction() const { return open_.has_value(); }

  void begin(const codec::binlog::Gtid& gtid, std::int64_t commit_micros) override;
  void commit() override;
  void statement(std::string_view database, std::string_view sql) override;
  void prepare(bool is_one_phase) override;
  void incident() override;
  Result<bool> wants(const codec::binlog::Table& table) override;
  Result<void> change(const codec::LoggedRow* before, codec::LoggedRow* after) override;
  void partial_rows(const codec::binlog::Table& table) override;

 private:
  void copy_again(const std::set<int>& places, const std::string& why);
  [[nodiscard]] std::set<int> all_places() const;

  const DatabaseOptions& options_;
  ChangeSink* sink_ = nullptr;
  codec::binlog::GtidSet read_;
  std::optional<codec::binlog::Gtid> open_;
  std::set<int> touched_;  // By the open transaction.
  bool touches_unknown_table_ = false;
  int place_ = 0;  // Of the event at hand.
  std::vector<std::string> column_names_;
  std::optional<std::string> xid_;                 // Of the open transaction, if it is XA's first phase.
  std::map<std::string, std::set<int>> prepared_;  // By xid, the tables that each prepared transaction has touched.
};

}  // namespace freshet::connectors::mysql
