#include "connectors/files/finder.h"

#include "model/definition/location.h"

namespace freshet::connectors {

FileFinder::FileFinder(const FileSource& source, storage::Store& store, SourceUse use)
    : source_(source),
      store_(store),
      use_(use),
      queue_(source.queue.empty() ? nullptr : std::make_unique<Notifications>(source)) {}

Result<std::vector<ListedFile>> FileFinder::find(Time listed_at, Time now, const std::stop_token& stop,
                                                 std::vector<Error>& notices) {
  // A listing that found nothing new made no commit, so it is known only here. A checkpoint that went back undoes it.
  listed_at_ = listed_at < std::exchange(stored_listed_at_, listed_at) ? listed_at : std::max(listed_at_, listed_at);
  full_listing_at_.reset();
  const std::string queue = text("the queue {}", source_.queue);
  const bool follows_queue = queue_ && use_ == SourceUse::sync;
  if (queue_ && !follows_queue) TRY(within(queue, queue_->check()));
  std::set<std::string> notified;
  if (follows_queue) {
    TRY_ASSIGN(notified, within(queue, queue_->receive(now, stop)));
    if (queue_->foreign_messages() > 0)
      notices.push_back(
          {Fault::transient, queue + " has messages that are not S3's notifications, which are left in it"});
  }

  const bool is_due = now - listed_at_ >= source_.list_every;
  if (!is_due && follows_queue) return look_up_files(source_, store_, notified, now);
  if (!is_due && !source_.path_date.empty()) return list_recent_files(source_, store_, listed_at_, now);
  if (const auto changed = watched_changes(now)) return look_up_files(source_, store_, *changed, now);
  full_listing_at_ = now;
  if (is_folder_) return list_folder(source_, store_, now);
  TRY_ASSIGN(auto files, list_files(source_, store_, now));
  files_listed_ = files.size();
  // A local folder may vanish, which list_files() reports.
  is_folder_ = store_.is_slow(source_.path) && !files.empty() && files.front().object.path != source_.path;
  return files;
}

std::optional<std::set<std::string>> FileFinder::watched_changes(Time now) {
  constexpr std::size_t kFewestWatched = 2000;
  // A watch misses some writes, so it is replaced now and then, with a full listing.
  constexpr std::chrono::minutes kLifeOfAWatch{1};
  if (files_listed_ < kFewestWatched || is_remote(source_.path) || !source_.path_date.empty()) return std::nullopt;
  const auto again = std::exchange(again_, std::nullopt);
  const bool is_recent = now >= watch_tried_at_ && now < watch_tried_at_ + kLifeOfAWatch;
  if (is_recent && !watch_) return std::nullopt;
  if (auto changed = is_recent ? watch_->take_changes() : std::nullopt) {
    if (!again) return std::nullopt;
    changed->insert_range(*again);
    return changed;
  }
  watch_ = FolderWatch::start(source_.path, filter_for(source_));
  watch_tried_at_ = now;
  return std::nullopt;
}

Result<void> FileFinder::settle(const std::set<std::string>& open) {
  listed_at_ = listed_at(open.empty());
  return queue_ ? within(text("the queue {}", source_.queue), queue_->settle(open)) : Result<void>();
}

}  // namespace freshet::connectors
