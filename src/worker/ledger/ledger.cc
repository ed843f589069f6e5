#include "worker/ledger/ledger.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/damage.h"
#include "model/definition/location.h"
#include "table/layout.h"
#include "worker/keyfile/key_file.h"

namespace freshet::worker {
namespace {

constexpr Bytes kMostHeldChanges = 48 * kMiB;
constexpr Bytes kHeldPerChange = 160;  // Besides its key and value.
// A run is merged with all later ones once they are this many times its size. An entry is thus written again about
// once for each fourfold growth.
constexpr Bytes kLaterRunsFactor = 3;
constexpr Bytes kAlwaysMerged = 64 * kKiB;
constexpr std::size_t kPageEntries = 4096;
constexpr Bytes kPageSize = 4 * kMiB;
constexpr std::int64_t kEntriesBetweenHeartbeats = 65'536;

}  // namespace

Ledger::Ledger(storage::Store& store, const LedgerFiles& files, GoesOn goes_on)
    : store_(store),
      side_folder_(files.side_folder),
      cache_folder_(files.cache_folder),
      goes_on_(goes_on ? std::move(goes_on) : [] { return true; }) {}

Result<std::unique_ptr<Ledger>> Ledger::open(storage::Store& store, const LedgerFiles& files, GoesOn goes_on) {
  std::unique_ptr<Ledger> ledger(new Ledger(store, files, std::move(goes_on)));
  for (const LedgerRun& run : files.runs) {
    TRY_ASSIGN(auto file, ledger->open_run(run.name));
    ledger->runs_.push_back({run.name, std::move(file)});
  }
  return ledger;
}

std::unique_ptr<Ledger> Ledger::scratch(storage::Store& store, const std::string& folder, GoesOn goes_on) {
  return std::unique_ptr<Ledger>(new Ledger(store, {folder, folder}, std::move(goes_on)));
}

Ledger::~Ledger() {
  for (const Run& run : runs_) {
    if (run.is_new) store_.discard(local_path_of(run.name));
  }
}

std::string Ledger::local_path_of(const std::string& name) const {
  return table::side_file_path(is_remote(side_folder_) ? cache_folder_ : side_folder_, name);
}

Result<std::unique_ptr<SortedRun>> Ledger::open_run(const std::string& name) {
  auto run = SortedRun::open(store_, local_path_of(name));
  if (run || !is_remote(side_folder_)) return run;
  TRY_ASSIGN(const auto original, SortedRun::open(store_, table::side_file_path(side_folder_, name)));
  TRY(original->copy_to(store_, local_path_of(name)));
  return SortedRun::open(store_, local_path_of(name));
}

// Damage in a local copy of a remote run is a passing failure: the copies are deleted, and the next try makes new ones.
template <class T>
Result<T> Ledger::without_damaged_copies(Result<T> read) {
  if (read || !is_damage(read.error()) || !is_remote(side_folder_)) return read;
  trim_cache({});
  return fail(Fault::transient, "{}", read.error().message);
}

Result<std::optional<std::string>> Ledger::get(std::string_view key) {
  if (const auto found = held_.find(key); found != held_.end()) return found->second;
  for (const Run& run : runs_ | std::views::reverse) {
    TRY_ASSIGN(const SortedRun::Cursor cursor, without_damaged_copies(run.file->seek(key)));
    if (!cursor.is_at_end() && cursor.entry().key == key) return std::optional<std::string>(cursor.entry().value);
  }
  return std::nullopt;
}

Result<void> Ledger::walk(std::size_t first_run, std::string_view from, const VisitEntry& visit) {
  std::vector<SortedRun::Cursor> cursors;  // Newest first, so that the first of equal keys wins.
  cursors.reserve(runs_.size());
  for (const Run& run : runs_ | std::views::drop(first_run) | std::views::reverse) {
    TRY_ASSIGN(cursors.emplace_back(), without_damaged_copies(run.file->seek(from)));
  }
  std::string key;
  for (auto held = held_.lower_bound(from);;) {
    std::optional<RunEntry> least;
    if (held != held_.end()) least = {held->first, held->second};
    for (const SortedRun::Cursor& cursor : cursors) {
      if (!cursor.is_at_end() && (!least || cursor.entry().key < least->key)) least = cursor.entry();
    }
    if (!least) return {};
    TRY_ASSIGN(const bool goes_on, visit(*least));
    if (!goes_on) return {};
    key = least->key;
    if (held != held_.end() && held->first == key) ++held;
    for (SortedRun::Cursor& cursor : cursors) {
      if (!cursor.is_at_end() && cursor.entry().key == key) TRY(without_damaged_copies(cursor.advance()));
    }
  }
}

Result<void> Ledger::scan(std::string_view prefix, const Visit& visit, std::string_view from) {
  return walk(0, std::max(prefix, from), [&](const RunEntry& entry) -> Result<bool> {
    if (!entry.key.starts_with(prefix)) return false;
    return entry.value ? visit(entry.key, *entry.value) : true;
  });
}

Result<std::vector<Ledger::Entry>> Ledger::next_page(std::string_view prefix, std::string& from) {
  if (!goes_on_()) return cancelled();
  std::vector<Entry> page;
  Bytes size = 0;
  const auto add = [&](std::string_view key, std::string_view value) -> Result<bool> {
    page.emplace_back(std::string(key), std::string(value));
    size += std::ssize(key) + std::ssize(value);
    return page.size() < kPageEntries && size < kPageSize;
  };
  TRY(scan(prefix, add, from));
  if (!page.empty()) from = page.back().key + '\0';
  return page;
}

Result<void> Ledger::for_each_page(std::string_view prefix, const VisitPage& visit) {
  for (std::string from;;) {
    TRY_ASSIGN(const std::vector<Entry> page, next_page(prefix, from));
    if (page.empty()) return {};
    TRY(visit(page));
  }
}

Result<void> Ledger::change(std::string key, std::optional<std::string> value) {
  held_size_ += kHeldPerChange + std::ssize(key) + (value ? std::ssize(*value) : 0);
  held_.insert_or_assign(std::move(key), std::move(value));
  return held_size_ < kMostHeldChanges ? Result<void>() : write_held();
}

// Writes the held changes as a run, together with the runs that are due to be merged.
Result<void> Ledger::write_held() {
  if (held_.empty()) return {};
  Bytes later = 0;
  for (const auto& [key, value] : held_) later += std::ssize(key) + (value ? std::ssize(*value) : 0);
  std::size_t first = runs_.size();
  for (std::size_t index = runs_.size(); index > 0; --index) {
    const Bytes size = runs_[index - 1].file->size();
    if (size * kLaterRunsFactor <= later || size + later <= kAlwaysMerged) first = index - 1;
    later += size;
  }

  const std::string name = new_key_file_name("ledger");
  RunWriter writer(store_, local_path_of(name));
  std::int64_t entries = 0;
  const auto write = [&](const RunEntry& entry) -> Result<bool> {
    if (++entries % kEntriesBetweenHeartbeats == 0 && !goes_on_()) return cancelled();
    // The entry of an erased key is kept only while an older run may have that key.
    if (entry.value || first > 0) TRY(writer.add(entry));
    return true;
  };
  TRY(walk(first, {}, write));
  if (!writer.empty()) TRY(writer.finish());
  for (; runs_.size() > first; runs_.pop_back()) {
    if (runs_.back().is_new) store_.discard(local_path_of(runs_.back().name));
  }
  held_.clear();
  held_size_ = 0;
  if (writer.empty()) return {};
  TRY_ASSIGN(auto file, SortedRun::open(store_, local_path_of(name)));
  runs_.push_back({name, std::move(file), /*is_new=*/true});
  return {};
}

Result<std::vector<LedgerRun>> Ledger::finish() {
  TRY(write_held());
  std::vector<LedgerRun> stored;
  for (Run& run : runs_) {
    if (std::exchange(run.is_new, false) && is_remote(side_folder_))
      TRY(run.file->copy_to(store_, table::side_file_path(side_folder_, run.name)));
    stored.push_back({run.name, run.file->size()});
  }
  trim_cache(runs_);
  return stored;
}

// A file that is open stays readable, so this harms no other task.
void Ledger::trim_cache(std::span<const Run> kept) {
  const auto unused = store_.list(cache_folder_, [&](std::string_view path) {
    const std::string name = storage::file_name(path);
    // A hidden file is one that another task is writing.
    return !name.starts_with('.') && !std::ranges::contains(kept, name, &Run::name);
  });
  for (const storage::ObjectInfo& object : unused.value_or(std::vector<storage::ObjectInfo>{}))
    store_.discard(object.path);
}

}  // namespace freshet::worker
