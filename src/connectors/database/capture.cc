#include "connectors/database/capture.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "model/messages/column_use.h"

namespace freshet::connectors {
namespace {

using ValueState = codec::LoggedValue::State;

// Between two transactions' times there is room for a copy, and for the end of the rows before it.
constexpr std::int64_t kMicrosBetweenTransactions = 3;

// The log may be older than the description, and so lack its last columns.
bool is_logged_as(const SourceTable& table, std::span<const std::string> logged) {
  return logged.size() <= table.columns.size() &&
         std::ranges::equal(logged, std::span(table.columns).first(logged.size()), {}, {}, &SourceColumn::logged_as);
}

}  // namespace

Capture::Capture(Setup setup, std::vector<SourceTable> tables) : setup_(std::move(setup)), tables_(std::move(tables)) {
  for (int place = 0; const SourceTable& table : tables_) {
    by_name_[table.name()] = place++;
    stored_[table.name()] = store_table(table);
  }
  index_tables();
}

Result<void> Capture::read_catalog() {
  TRY_ASSIGN(DatabaseCatalog catalog, setup_.describe());
  has_old_catalog_ = false;
  catalog_warnings_ = std::move(catalog.warnings);
  std::vector<std::string> known = setup_.family.values;
  for (const SourceTable& table : tables_) {
    if (!std::ranges::contains(setup_.family.values, table.name())) known.push_back(table.name());
  }
  MemberRegister members(setup_.family.rules, known);
  std::set<std::string> present;
  for (SourceTable& table : catalog.tables) {
    check_columns(table);
    const auto admitted = table.problem.empty() ? members.admit(table.name()) : Result<int>(0);
    if (!admitted) {
      catalog_warnings_.push_back(admitted.error().message);
      continue;
    }
    if (!table.problem.empty())
      catalog_warnings_.push_back(text("{} is left out, because {}", table.name(), table.problem));
    present.insert(table.name());
    take_table(std::move(table));
  }
  for (const auto& [name, place] : by_name_) {
    if (present.contains(name) || tables_[place].is_gone) continue;
    describe_anew(place, {.schema = tables_[place].schema,
                          .table = tables_[place].table,
                          .is_gone = true,
                          .version = tables_[place].version + 1});
    to_mark_.insert(place);
  }
  index_tables();
  return {};
}

void Capture::mark_cut_columns(SourceTable& table) const {
  for (const auto& [pattern, steps] : setup_.family.steps_by_pattern | std::views::reverse) {
    if (!names_member(pattern, table.name())) continue;
    for (SourceColumn& column : table.columns)
      column.is_cut = !table.is_in_key(column) && is_only_dropped(steps, SourceTable::lake_name(column.name));
    return;
  }
}

void Capture::take_table(SourceTable table) {
  if (!by_name_.contains(table.name()) && !table.problem.empty()) return;
  mark_cut_columns(table);
  const auto [entry, is_new] = by_name_.try_emplace(table.name(), tables_.size());
  if (is_new) tables_.emplace_back();
  const int place = entry->second;
  const SourceTable& before = tables_[place];
  table.version = before.version;
  table.awaits_start = before.awaits_start && table.problem.empty();
  if (table == before) return;
  const bool goes_on = keeps_its_rows(before, table);
  if (!goes_on || before.columns.size() != table.columns.size()) to_mark_.insert(place);
  if (!goes_on) ++table.version;
  describe_anew(place, std::move(table));
  if (!goes_on) copy_again(place, "");
}

void Capture::describe_anew(int place, SourceTable table) {
  stored_[table.name()] = store_table(table);
  tables_[place] = std::move(table);
  has_new_descriptions_ = true;
  ++revision_;
}

void Capture::index_tables() {
  by_log_id_.clear();
  columns_.assign(tables_.size(), {});
  for (int place = 0; place < std::ssize(tables_); ++place) {
    const SourceTable& table = tables_[place];
    if (!table.is_gone && table.problem.empty()) by_log_id_[table.log_id] = place;
    for (std::size_t index = 0; index < table.columns.size(); ++index) {
      if (table.is_in_key(table.columns[index])) columns_[place].key.push_back(index);
      if (table.columns[index].is_cut) columns_[place].cut.push_back(index);
    }
  }
}

void Capture::copy_again(int place, const std::string& why) {
  SourceTable table = tables_[place];
  if (table.is_gone || !table.problem.empty()) return;
  if (!why.empty()) log_warnings_.insert(text("{} is copied again, because {}", table.name(), why));
  found_after_end_.insert(place);
  if (std::exchange(table.awaits_start, true)) return;
  ++table.version;
  describe_anew(place, std::move(table));
}

void Capture::start_tables(const LogEnd& end) {
  for (int place = 0; place < std::ssize(tables_); ++place) {
    if (!tables_[place].awaits_start || found_after_end_.contains(place)) continue;
    SourceTable table = tables_[place];
    table.awaits_start = false;
    ++table.version;
    describe_anew(place, std::move(table));
    to_mark_.insert(place);
    begin(end.micros, "");
  }
}

Result<CapturedRange> Capture::range() {
  for (const int place : std::exchange(to_mark_, {})) TRY(add(place, LogRecord::Kind::mark, {}));
  CapturedRange range{.tables = stored_};
  for (const SourceTable& table : tables_) range.members.push_back(table.name());
  TRY_ASSIGN(range.pieces, setup_.spool.pieces());
  return range;
}

void Capture::clear() {
  setup_.spool.clear();
  has_new_descriptions_ = false;
}

std::vector<std::string> Capture::take_warnings() {
  std::vector<std::string> warnings = catalog_warnings_;
  warnings.append_range(std::exchange(log_warnings_, {}));
  return warnings;
}

std::optional<int> Capture::followed(const std::string& log_id) const {
  const auto found = by_log_id_.find(log_id);
  return found == by_log_id_.end() || tables_[found->second].awaits_start ? std::nullopt : std::optional(found->second);
}

Result<std::optional<int>> Capture::place_of(const std::string& log_id, std::span<const std::string> logged_columns) {
  std::optional<int> place = followed(log_id);
  if (!place || is_logged_as(tables_[*place], logged_columns)) return place;
  TRY(read_catalog());
  place = followed(log_id);
  if (!place || is_logged_as(tables_[*place], logged_columns)) return place;
  copy_again(*place, "the database's log has other columns for it than its catalog");
  return std::nullopt;
}

void Capture::begin(std::int64_t commit_micros, std::string transaction) {
  setup_.position.micros = std::max(setup_.position.micros + kMicrosBetweenTransactions, commit_micros);
  transaction_ = std::move(transaction);
}

Result<void> Capture::change(int place, const codec::LoggedRow* before, codec::LoggedRow* after) {
  using Kinds = LogRecord::Kind;
  const std::vector<std::size_t>& key = columns_[place].key;
  if (before != nullptr && after != nullptr) {
    for (auto [old_value, new_value] : std::views::zip(*before, *after)) {
      if (new_value.state == ValueState::unchanged && old_value.state == ValueState::given) new_value = old_value;
    }
  }
  const auto has_key = [&](const codec::LoggedRow* row) {
    return row == nullptr || std::ranges::all_of(key, [&](std::size_t at) {
             return at < row->size() && (*row)[at].state == ValueState::given;
           });
  };
  if (!has_key(before) || !has_key(after)) {
    copy_again(place, "the database's log has a change without its key");
    return {};
  }
  if (after == nullptr) return add(place, Kinds::removed, *before);
  const auto stays = [&](std::size_t at) { return (*before)[at] == (*after)[at]; };
  if (before == nullptr || (!key.empty() && std::ranges::all_of(key, stays))) return add(place, Kinds::written, *after);
  TRY(add(place, Kinds::removed, *before));
  return add(place, Kinds::moved, *after);
}

// A truncate gets a time of its own, so that a history can tell the transaction's earlier rows from its later ones.
Result<void> Capture::truncate(int place) {
  ++setup_.position.micros;
  TRY(add(place, LogRecord::Kind::truncated, {}));
  ++setup_.position.micros;
  return {};
}

Result<void> Capture::add(int place, LogRecord::Kind kind, const codec::LoggedRow& row) {
  const Columns& columns = columns_[place];
  const bool keeps_only_key = kind == LogRecord::Kind::removed && !columns.key.empty();
  if (keeps_only_key) {
    trimmed_row_.assign(columns.key.back() + 1, {});
    for (const std::size_t at : columns.key) trimmed_row_[at] = row[at];
  } else if (!columns.cut.empty()) {
    trimmed_row_ = row;
    for (const std::size_t at : columns.cut) {
      if (at < row.size()) trimmed_row_[at] = {};
    }
  }
  record_.clear();
  write_record({kind, setup_.position.sequence++, setup_.position.micros, transaction_},
               keeps_only_key || !columns.cut.empty() ? trimmed_row_ : row, record_);
  return setup_.spool.add(place, record_.written());
}

}  // namespace freshet::connectors
