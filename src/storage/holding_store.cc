#include "storage/holding_store.h"

#include <algorithm>
#include <utility>

namespace freshet::storage {
namespace {

constexpr Bytes kLargestHeldFile = 2 * kMiB;
constexpr Bytes kMostHeldBytes = 16 * kMiB;
constexpr std::size_t kMostHeldFiles = 16 * kMostTogether;

}  // namespace

// Once the file outgrows what is held, it goes straight to the store.
class HoldingStore::Writer final : public ObjectWriter {
 public:
  Writer(HoldingStore& store, std::string path) : store_(store), path_(std::move(path)) {}

  Result<void> write(std::string_view bytes) override {
    if (!object_ && std::ssize(start_) + std::ssize(bytes) > kLargestHeldFile) {
      TRY_ASSIGN(object_, store_.inner().create(path_));
      TRY(object_->write(std::exchange(start_, {})));
    }
    if (object_) return object_->write(bytes);
    start_ += bytes;
    return {};
  }

  Result<void> finish() override { return object_ ? object_->finish() : store_.hold(path_, std::move(start_)); }

 private:
  HoldingStore& store_;
  std::string path_;
  std::string start_;
  std::unique_ptr<ObjectWriter> object_;
};

std::shared_ptr<const std::string> HoldingStore::find(const std::string& path) const {
  for (const Files* files : {&held_, &lent_}) {
    if (const auto found = files->find(path); found != files->end()) return found->second;
  }
  return nullptr;
}

Result<std::unique_ptr<ObjectReader>> HoldingStore::open(const std::string& path) {
  if (auto bytes = find(path)) return read_from_memory(std::move(bytes));
  return inner().open(path);
}

Result<std::string> HoldingStore::get(const std::string& path) {
  if (const auto bytes = find(path)) return *bytes;
  return inner().get(path);
}

// Store::put writes through create(), which holds the file. The wrapper's put would send it at once.
Result<void> HoldingStore::put(const std::string& path, std::string_view bytes) {
  return Store::put(path, bytes);  // NOLINT(bugprone-parent-virtual-call)
}

Result<std::unique_ptr<ObjectWriter>> HoldingStore::create(const std::string& path) {
  if (!is_slow(path) || !never_changes(path)) return inner().create(path);
  return std::make_unique<Writer>(*this, path);
}

void HoldingStore::discard(const std::string& path) {
  if (!take(path, kLargestHeldFile)) inner().discard(path);
}

void HoldingStore::discard_all(std::span<const std::string> paths) {
  std::vector<std::string> sent;
  for (const std::string& path : paths) {
    if (!take(path, kLargestHeldFile)) sent.push_back(path);
  }
  inner().discard_all(sent);
}

void HoldingStore::prefetch(std::span<const std::string> paths) {
  std::vector<std::string> sent(paths.begin(), paths.end());
  std::erase_if(sent, [&](const std::string& path) { return find(path) != nullptr; });
  inner().prefetch(sent);
}

Result<void> HoldingStore::flush() {
  const std::vector<Files::value_type> files(held_.begin(), held_.end());
  held_.clear();
  held_size_ = 0;
  return run_together(files.size(),
                      [&](std::size_t index) { return inner().put(files[index].first, *files[index].second); });
}

std::optional<std::string> HoldingStore::take(const std::string& path, Bytes largest) {
  const auto found = held_.find(path);
  if (found == held_.end() || std::ssize(*found->second) > largest) return std::nullopt;
  held_size_ -= std::ssize(*found->second);
  return *held_.extract(found).mapped();
}

void HoldingStore::lend(const std::string& path, std::string bytes) {
  lent_[path] = std::make_shared<const std::string>(std::move(bytes));
}

Result<void> HoldingStore::hold(const std::string& path, std::string bytes) {
  held_size_ += std::ssize(bytes);
  held_[path] = std::make_shared<const std::string>(std::move(bytes));
  return held_size_ < kMostHeldBytes && held_.size() < kMostHeldFiles ? Result<void>() : flush();
}

}  // namespace freshet::storage
