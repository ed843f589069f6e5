#include "connectors/mysql/transactions.h"

#include <algorithm>
#include <utility>

#include "codec/replication/wire_reader.h"
#include "connectors/mysql/statements.h"

namespace freshet::connectors::mysql {
namespace {

constexpr const char* kXaReason =
    "an XA transaction may have changed it, whose rows are logged before its outcome is known";

std::string transaction_of(const codec::binlog::Gtid& gtid) {
  std::string transaction = gtid.server;
  codec::append_big_endian(transaction, gtid.number, 8);
  return transaction;
}

}  // namespace

codec::binlog::Gtid gtid_of(std::string_view transaction) {
  codec::WireReader in(transaction);
  return {std::string(in.bytes(16)), in.big_endian(8)};
}

void Transactions::begin(const codec::binlog::Gtid& gtid, std::int64_t commit_micros) {
  commit();
  open_ = gtid;
  sink_->begin(commit_micros, transaction_of(gtid));
}

void Transactions::commit() {
  if (open_) read_.add(*open_);
  open_.reset();
  xid_.reset();
  touched_.clear();
  touches_unknown_table_ = false;
}

void Transactions::statement(std::string_view database, std::string_view sql) {
  using Effects = Statement::Effect;
  const Statement statement = classify(sql);
  switch (statement.effect) {
    case Effects::none: return;
    case Effects::definitions: return sink_->note_definitions_changed();
    case Effects::unknown:
    case Effects::rows: {
      std::set<int> named = all_places();
      std::erase_if(named, [&](int place) {
        return !statement.may_name(database, sink_->tables()[place].schema, sink_->tables()[place].table);
      });
      if (statement.effect == Effects::rows)
        return copy_again(named, "a session logged a statement in place of its rows; `binlog_format` must stay ROW");
      sink_->note_definitions_changed();
      return copy_again(named, "");
    }
    case Effects::rollback: return copy_again(touched_, "the binlog has rows that were rolled back");
    case Effects::xa_start: xid_ = statement.xid; return;
    case Effects::xa_rollback: prepared_.erase(statement.xid); return;
    case Effects::xa_commit: {
      const auto known = prepared_.extract(statement.xid);
      return copy_again(known ? known.mapped() : all_places(), kXaReason);
    }
  }
}

void Transactions::prepare(bool is_one_phase) {
  if (is_one_phase) return copy_again(touched_, kXaReason);
  if (!touches_unknown_table_) prepared_[xid_.value_or("")] = touched_;
}

void Transactions::incident() { copy_again(all_places(), "the binlog lacks the rows of some change"); }

Result<bool> Transactions::wants(const codec::binlog::Table& table) {
  // Its outcome may come after the table has been copied, so it counts even for a table that is not followed now.
  if (xid_) {
    const auto& tables = sink_->tables();
    const auto known = std::ranges::find(tables, table.name, &SourceTable::log_id);
    if (known != tables.end()) touched_.insert(static_cast<int>(known - tables.begin()));
    touches_unknown_table_ |= known == tables.end() && options_.covers(table.name);
    return false;
  }
  column_names_.clear();
  for (const codec::binlog::Column& column : table.columns) column_names_.push_back(column.name);
  TRY_ASSIGN(const std::optional<int> place, sink_->place_of(table.name, column_names_));
  if (place) touched_.insert(place_ = *place);
  return place.has_value();
}

Result<void> Transactions::change(const codec::LoggedRow* before, codec::LoggedRow* after) {
  return sink_->change(place_, before, after);
}

void Transactions::partial_rows(const codec::binlog::Table& /*table*/) {
  sink_->copy_again(place_,
                    "a session logged only a part of its rows; `binlog_row_image` must stay FULL, and "
                    "`binlog_row_value_options` empty");
}

void Transactions::copy_again(const std::set<int>& places, const std::string& why) {
  for (const int place : places) sink_->copy_again(place, why);
}

std::set<int> Transactions::all_places() const {
  std::set<int> places;
  for (int place = 0; place < std::ssize(sink_->tables()); ++place) places.insert(places.end(), place);
  return places;
}

}  // namespace freshet::connectors::mysql
