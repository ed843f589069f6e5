#include "connectors/files/planner.h"

#include <algorithm>
#include <map>
#include <set>

#include "codec/bytes/checksum.h"
#include "codec/bytes/framer.h"
#include "codec/csv/framer.h"
#include "connectors/files/content.h"
#include "connectors/files/dealer.h"
#include "connectors/files/file_order.h"
#include "connectors/files/finder.h"
#include "connectors/files/listing.h"
#include "connectors/files/seen_files.h"
#include "connectors/position.h"
#include "model/definition/location.h"

namespace freshet::connectors {
namespace {

constexpr std::size_t kMostFilesPerCommit = 20'000;
// Opening an object takes about as long as reading this much.
constexpr Bytes kCostOfAnObject = 256 * kKiB;
// A growing log is looked at in every sync, so past this size only the end of what was read is compared.
constexpr Bytes kComparedWhole = 64 * kMiB;
constexpr Bytes kTailSize = 64 * kKiB;
constexpr Duration kSoonestRetry = std::chrono::seconds(2);
constexpr Duration kLatestRetry = std::chrono::minutes(5);
// The `code` of a notice about content that is left out on purpose.
constexpr const char* kIgnoredCode = "freshet.ignored";

template <class Listing>
bool is_as_listed(const Listing& known, const storage::ObjectInfo& object) {
  return known.size == object.size && known.stamp == object.stamp;
}

Error unfinished_notice(const FileSource& source, const ListedFile& file) {
  const std::string& name = file.name;
  if (file.settled) {
    return {Fault::invalid,
            text("{} ends in half a record, and has not changed for {}; complete the record, or end its "
                 "line to have it quarantined. If the file is not JSON, set `format`",
                 name, format_duration(kSettling))};
  }
  if (kind_by_name(source.format, name) == Format::Kind::json) {
    return {Fault::transient, text("{} ends in half a record, which will be read once it is complete", name)};
  }
  return {Fault::transient, text("the last line of {} has no line break; it will be read once it is complete, or the "
                                 "file has not changed for {}",
                                 name, format_duration(kSettling))};
}

class FilesSource final : public Source {
 public:
  FilesSource(FileSource definition, storage::Store& lake, Clock& clock, SourceUse use)
      : definition_(std::move(definition)),
        store_(storage::store_for(definition_.connection)),
        clock_(clock),
        finder_(definition_, store_, use),
        seen_(lake) {}

  Result<void> look(const Position& from, const std::string& side_folder, const std::stop_token& stop) override {
    TRY_ASSIGN(const auto stored, read_position<FilesPosition>(from));
    const bool same = stored && (stored->path == own_name() || definition_.ad_hoc);
    if (!same && !from.empty()) return source_changed(from, "the files at " + own_name());
    if (!stored || stored->seen != segments_) {
      verdicts_.clear();
      finder_.find_again(std::nullopt);
    }
    segments_ = stored ? stored->seen : std::vector<SeenSegment>{};
    TRY(seen_.load(side_folder, segments_));

    backlog_.clear();
    held_.clear();
    notices_.clear();
    troubled_.clear();
    TRY_ASSIGN(const auto files, finder_.find(stored ? stored->listed_at : Time(), clock_.now(), stop, notices_));
    const auto is_new = [&](const ListedFile& file) { return seen_.find(file.name) == nullptr; };
    if (const auto warning = warn_of_order(definition_, files, is_new)) notices_.push_back(*warning);
    std::set<std::string> open;
    for (const ListedFile& file : files) {
      if (stop.stop_requested()) return cancelled();
      const std::size_t notices = notices_.size();
      TRY(consider(file));
      if (notices_.size() > notices) open.insert(file.object.path);
    }
    for (const auto& [name, work] : backlog_) open.insert(work.file.object.path);
    finder_.find_again(std::move(open));
    return {};
  }

  [[nodiscard]] std::vector<HeldInput> held() const override { return held_; }
  [[nodiscard]] bool has_work() const override { return !backlog_.empty(); }
  [[nodiscard]] const std::vector<Error>& notices() const override { return notices_; }

  [[nodiscard]] Bytes backlog_size(Bytes /*record_size*/) const override {
    Bytes size = 0;
    for (const auto& [name, work] : backlog_) size += work.file.object.size - work.taken.offset;
    return size;
  }

  Result<Pending> pending(Bytes record_size) override {
    if (backlog_.empty()) return Pending{.records = 0, .bytes = 0};
    std::int64_t oldest = std::numeric_limits<std::int64_t>::max();
    for (const auto& [name, work] : backlog_) oldest = std::min(oldest, work.file.object.modified_nanos);
    return Pending{.bytes = backlog_size(record_size),
                   .oldest = Time(std::chrono::floor<Duration>(std::chrono::nanoseconds(oldest)))};
  }

  Result<Plan> plan(const PlanLimits& limits) override {
    Plan plan;
    badly_cut_.clear();
    const Dealer dealer(store_, definition_.format, divisible_files());
    std::vector<FileRange> ranges;
    for (const Work* next : backlog_in_order()) {
      const Work& work = *next;
      const std::string& name = work.file.name;
      const Bytes begin = work.taken.offset;
      FileRange range{
          name, work.file.object.path, begin, work.file.object.size, begin, work.taken.lines, work.file.complete};
      range.settled = work.file.settled;
      range.escapes_by_backslash = work.escapes_by_backslash;
      if (is_remote(range.path)) range.stamp = work.file.object.stamp;
      const bool too_large = plan.size + range.end - begin > limits.max_size;
      if (!ranges.empty() && (too_large || ranges.size() == kMostFilesPerCommit)) break;
      if (too_large) TRY(dealer.cut(range, limits.max_size));
      plan.size += range.end - begin;
      if (work.restarts && definition_.on_change == FileSource::OnChange::replace) plan.replaced_files.push_back(name);
      ranges.push_back(std::move(range));
    }
    const Bytes cost = plan.size + (is_remote(definition_.path) ? kCostOfAnObject * std::ssize(ranges) : 0);
    TRY_ASSIGN(plan.shards, dealer.deal(ranges, limits.shards_for(cost)));
    return plan;
  }

  Result<void> check_still_holds(const Position& /*read*/) override {
    TRY_ASSIGN(const Objects objects, list_objects());
    for (const auto& [name, seen] : seen_.all()) TRY(check_unchanged(objects, name, seen));
    return {};
  }

  // The new position has had no listing, because a queue does not tell of these files again.
  Result<Position> position_before(const Position& then, const std::vector<Span>& since) override {
    if (then.empty()) return then;
    TRY_ASSIGN(const Objects objects, list_objects());
    std::map<std::string, SeenFile> files(std::from_range, seen_.all());
    std::set<std::string> taken_back;
    for (const Span& span : since) {
      if (span.restarts) return invalid("{} has changed since it was read", span.part);
      if (!taken_back.insert(span.part).second || !files.contains(span.part)) continue;
      TRY(check_unchanged(objects, span.part, files.at(span.part)));
      if (span.begin == 0) {
        files.erase(span.part);
      } else {
        TRY_ASSIGN(files.at(span.part), taken_up_to(objects.at(span.part), span.begin));
      }
    }
    TRY_ASSIGN(segments_, seen_.replace(std::move(files)));
    return to_position(FilesPosition{own_name(), segments_});
  }

  void set_aside(const Range& range, const Error& defect) override {
    const std::string name = range_as<FileRange>(range).name;
    if (badly_cut_.contains(name) || !backlog_.contains(name)) return;
    if (defect.fault == Fault::conflict) {
      Work& work = backlog_.at(name);
      (defect.code == codec::csv::kBackslashesCode ? work.escapes_by_backslash : work.stays_whole) = true;
      badly_cut_.insert(name);
    } else {
      pass_over(backlog_.extract(name).mapped().file, defect);
    }
  }

  Result<Progress> advance(const std::vector<Range>& ranges, const std::vector<RangeOutcome>& outcomes) override {
    Progress progress;
    std::map<std::string, SeenFile> changed;
    for (std::size_t index = 0; index < ranges.size(); ++index) {
      const auto range = range_as<FileRange>(ranges[index]);
      if (range.share_end) continue;
      const auto outcome = outcomes.at(index).found.as<FileOutcome>();
      Work& work = backlog_.at(range.name);
      if (outcome.end > range.begin) {
        if (!changed.contains(range.name))
          progress.spans.push_back({range.name, range.begin, 0, std::exchange(work.restarts, false)});
        progress.spans.back().end = outcome.end;
      }
      TRY(take(work, range, outcome));
      if (outcome.end > range.begin || changed.contains(range.name)) changed[range.name] = work.taken;
      if (work.taken.unfinished) pass_over(work.file, unfinished_notice(definition_, work.file));
      if (range.end == work.file.object.size) backlog_.erase(range.name);
    }
    progress.moved = !changed.empty();
    if (progress.moved) {
      TRY_ASSIGN(segments_, seen_.add(std::move(changed)));
    }
    progress.position =
        to_position(FilesPosition{own_name(), segments_, finder_.listed_at(backlog_.empty() && troubled_.empty())});
    return progress;
  }

  void acknowledge() override {
    if (const auto settled = finder_.settle(troubled_); !settled)
      notices_.push_back({Fault::transient, settled.error().message});
  }

 private:
  // A file in the backlog.
  struct Work {
    ListedFile file;
    SeenFile taken;            // How much of the file is in the table.
    bool restarts = false;     // It has changed, and is read again from its start.
    bool stays_whole = false;  // A cut fell inside a record, so it must not be divided again.
    bool escapes_by_backslash = false;
  };

  // Records that a file has no more rows to give until it changes, which saves reading it again in every sync.
  struct Verdict {
    Bytes size;
    std::int64_t stamp;
    bool settled;
    std::optional<Error> notice;
    Time first_at;
    Time last_at;

    // Restoring an archived object, or granting a right, does not show in a listing. So a denied file is tried again,
    // at growing intervals.
    [[nodiscard]] bool has_lapsed(Time now) const {
      if (!notice || !storage::is_denied(*notice)) return false;
      return now - last_at >= std::clamp<Duration>(last_at - first_at, kSoonestRetry, kLatestRetry);
    }
  };

  using Objects = std::map<std::string, storage::ObjectInfo>;

  [[nodiscard]] std::vector<const Work*> backlog_in_order() const {
    std::vector<const Work*> works;
    works.reserve(backlog_.size());
    for (const auto& [name, work] : backlog_) works.push_back(&work);
    const auto is_earlier = [&](const Work* some, const Work* other) {
      return comes_before(definition_, some->file, other->file);
    };
    if (!std::ranges::is_sorted(works, is_earlier)) std::ranges::sort(works, is_earlier);
    return works;
  }

  Result<Objects> list_objects() {
    TRY_ASSIGN(auto listed, list_files(definition_, store_, clock_.now()));
    Objects objects;
    for (ListedFile& file : listed) objects[file.name] = std::move(file.object);
    return objects;
  }

  Result<void> check_unchanged(const Objects& objects, const std::string& name, const SeenFile& seen) {
    if (!objects.contains(name)) return invalid("{} was read, but is gone", name);
    const storage::ObjectInfo& object = objects.at(name);
    TRY_ASSIGN(const bool whole, is_as_listed(seen, object) ? true : starts_as_before(object, seen));
    if (whole || definition_.on_change == FileSource::OnChange::replace) return {};
    return invalid("{} has changed since it was read", name);
  }

  // What would be known of a text file if only its bytes before `end` had been read.
  Result<SeenFile> taken_up_to(const storage::ObjectInfo& object, Bytes end) {
    TRY_ASSIGN(const auto file, store_.open(object.path));
    const auto content = identify(*file, object.size, object.path, definition_.format);
    if (!content && content.error().fault != Fault::invalid) return std::unexpected(content.error());
    SeenFile taken{.size = object.size, .stamp = object.stamp, .offset = end};
    for (Bytes at = 0; at < end; at += kMiB) {
      TRY_ASSIGN(const std::string bytes, file->read_text(at, std::min(kMiB, end - at)));
      taken.lines += codec::count_lines(bytes, content ? content->line_end() : '\n');
      taken.crc = codec::join_checksums(taken.crc, codec::checksum(bytes), std::ssize(bytes));
    }
    TRY_ASSIGN(taken.tail_crc, end > kComparedWhole ? checksum(*file, end - kTailSize, end) : 0U);
    return taken;
  }

  [[nodiscard]] std::string own_name() const { return name_in_project(definition_, definition_.path); }

  void pass_over(const ListedFile& file, const std::optional<Error>& notice) {
    const Time now = clock_.now();
    const Time first_at = verdicts_.contains(file.name) ? verdicts_.at(file.name).first_at : now;
    verdicts_.insert_or_assign(file.name,
                               Verdict{file.object.size, file.object.stamp, file.settled, notice, first_at, now});
    report(file, notice);
  }

  void report(const ListedFile& file, const std::optional<Error>& notice) {
    if (notice) notices_.push_back(*notice);
    if (notice && (notice->fault != Fault::transient || !file.complete)) troubled_.insert(file.object.path);
    if (!notice || notice->code == kIgnoredCode) return;
    const SeenFile* seen = backlog_.contains(file.name) ? &backlog_.at(file.name).taken : seen_.find(file.name);
    const Bytes read = seen != nullptr && seen->offset < file.object.size ? seen->offset : 0;
    held_.push_back({file.name, notice->message, file.object.modified(), file.object.size - read,
                     notice->fault != Fault::transient});
  }

  void enqueue(const ListedFile& file, const SeenFile& taken, bool restarts = false) {
    backlog_.emplace_hint(backlog_.end(), file.name, Work{file, taken, restarts});
  }

  Result<void> consider(const ListedFile& file) {
    const SeenFile* seen = seen_.find(file.name);
    const auto verdict = verdicts_.find(file.name);
    if (verdict != verdicts_.end() && is_as_listed(verdict->second, file.object) &&
        verdict->second.settled == file.settled && !verdict->second.has_lapsed(clock_.now())) {
      report(file, verdict->second.notice);
    } else if (seen == nullptr) {
      enqueue(file, {});
    } else if (!is_as_listed(*seen, file.object)) {
      return consider_changed(file, *seen);
    } else if (seen->unfinished && !file.complete && !file.settled) {
      pass_over(file, unfinished_notice(definition_, file));
    } else if (seen->offset < seen->size) {
      enqueue(file, *seen);
    }
    return {};
  }

  Result<void> consider_changed(const ListedFile& file, const SeenFile& seen) {
    TRY_ASSIGN(const bool only_grew, starts_as_before(file.object, seen));
    const std::string changed = text("{} has changed since it was read", file.name);
    if (only_grew && file.object.size > seen.offset) {
      enqueue(file, seen);
    } else if (only_grew) {
      pass_over(file, std::nullopt);
    } else if (definition_.on_change == FileSource::OnChange::replace) {
      enqueue(file, {}, /*restarts=*/true);
    } else if (definition_.on_change == FileSource::OnChange::reread) {
      notices_.push_back({Fault::transient, changed + ", and is read again (`on_change: reread`)"});
      enqueue(file, {}, /*restarts=*/true);
    } else if (definition_.on_change == FileSource::OnChange::ignore) {
      pass_over(
          file,
          Error{Fault::transient, changed + "; its new content is left out (`on_change: ignore`)", {}, kIgnoredCode});
    } else {
      pass_over(file, Error{Fault::invalid,
                            changed + "; give the new content a new name, or set `on_change` to "
                                      "`reread` (adds all its rows), `ignore`, or `replace` (which needs a reset)"});
    }
    return {};
  }

  Result<bool> starts_as_before(const storage::ObjectInfo& object, const SeenFile& seen) {
    if (object.size < seen.offset) return false;
    const bool by_tail = seen.offset > kComparedWhole && object.size > seen.size;
    TRY_ASSIGN(const auto file, store_.open(object.path));
    TRY_ASSIGN(const std::uint32_t crc, checksum(*file, by_tail ? seen.offset - kTailSize : 0, seen.offset));
    if (crc != (by_tail ? seen.tail_crc : seen.crc)) return false;
    TRY_ASSIGN(const bool spoiled, extends_last_line(*file, object, seen.offset));
    return !spoiled;
  }

  // A line that was taken without its line break, and then went on, is not what the table has.
  Result<bool> extends_last_line(storage::ObjectReader& file, const storage::ObjectInfo& object, Bytes taken) const {
    using enum Format::Kind;
    const auto content = identify(file, object.size, object.path, definition_.format);
    if (!content || !content->is_plain() || (content->kind != csv && content->kind != tsv && content->kind != lines))
      return false;
    TRY_ASSIGN(const std::string seam, file.read_text(taken - 1, 2));
    return seam.size() == 2 && seam.find_first_of("\r\n") == std::string::npos;
  }

  Result<void> take(Work& work, const FileRange& range, const FileOutcome& outcome) {
    work.taken = {.size = work.file.object.size,
                  .stamp = work.file.object.stamp,
                  .offset = outcome.end,
                  .lines = work.taken.lines + outcome.lines,
                  .crc = codec::join_checksums(work.taken.crc, outcome.crc, outcome.end - range.begin),
                  .unfinished = outcome.end < range.end};
    if (outcome.end <= kComparedWhole) return {};
    TRY_ASSIGN(const auto file, store_.open(range.path));
    TRY_ASSIGN(work.taken.tail_crc, checksum(*file, outcome.end - kTailSize, outcome.end));
    return {};
  }

  // Whether the file's range may be cut or shared.
  [[nodiscard]] CanDivide divisible_files() const {
    return [this](const std::string& name) { return !backlog_.at(name).stays_whole; };
  }

  FileSource definition_;
  storage::Store& store_;
  Clock& clock_;
  FileFinder finder_;
  SeenFiles seen_;
  std::vector<SeenSegment> segments_;
  std::map<std::string, Work> backlog_;
  std::map<std::string, Verdict> verdicts_;
  std::set<std::string> badly_cut_;  // Files that the last plan divided wrongly. Their further defects are ignored.
  std::set<std::string> troubled_;   // The paths of files that must be looked at again.
  std::vector<Error> notices_;
  std::vector<HeldInput> held_;
};

}  // namespace

std::unique_ptr<Source> make_file_source(FileSource definition, storage::Store& lake, Clock& clock, SourceUse use) {
  return std::make_unique<FilesSource>(std::move(definition), lake, clock, use);
}

}  // namespace freshet::connectors
