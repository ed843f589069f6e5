#include "storage/remote.h"

#include <algorithm>
#include <list>

#include "base/damage.h"

namespace freshet::storage {
namespace {

class RemoteReader final : public ObjectReader {
 public:
  RemoteReader(ObjectInfo object, Fetch fetch, std::string start)
      : object_(std::move(object)), fetch_(std::move(fetch)) {
    stretches_.push_back({0, std::move(start)});
  }

  [[nodiscard]] Bytes size() const override { return object_.size; }
  [[nodiscard]] std::int64_t stamp() const override { return object_.stamp; }

  Result<Bytes> read(Bytes offset, std::span<char> into) override {
    const Bytes end = std::min(offset + std::ssize(into), object_.size);
    Bytes at = offset;
    while (at < end) {
      TRY(bring_to_front(at, end - at));
      const Stretch& stretch = stretches_.front();
      at += static_cast<Bytes>(stretch.bytes.copy(&into[at - offset], end - at, at - stretch.begin));
    }
    return at - offset;
  }

 private:
  static constexpr Bytes kSmallestFetch = 256 * kKiB;
  static constexpr Bytes kLargestFetch = 8 * kMiB;
  static constexpr Bytes kMostBytesKept = 48 * kMiB;

  struct Stretch {
    Bytes begin;
    std::string bytes;
    [[nodiscard]] Bytes end() const { return begin + std::ssize(bytes); }
  };

  Result<void> bring_to_front(Bytes at, Bytes wanted) {
    const auto held =
        std::ranges::find_if(stretches_, [&](const Stretch& each) { return each.begin <= at && at < each.end(); });
    if (held != stretches_.end()) {
      stretches_.splice(stretches_.begin(), stretches_, held);
      return {};
    }
    // Requests grow while the object is read straight through. Jumps, as between a Parquet file's columns, stay small.
    if (stretches_.front().end() == at) wanted = std::max(wanted, 4 * std::ssize(stretches_.front().bytes));
    const Bytes size = std::min(std::clamp(wanted, kSmallestFetch, kLargestFetch), object_.size - at);
    TRY_ASSIGN(std::string bytes, fetch_(at, size));
    if (std::ssize(bytes) != size) return stopped_short(object_.path);
    stretches_.push_front({at, std::move(bytes)});
    Bytes kept = 0;
    stretches_.remove_if([&](const Stretch& each) { return (kept += std::ssize(each.bytes)) > kMostBytesKept; });
    return {};
  }

  ObjectInfo object_;
  Fetch fetch_;
  std::list<Stretch> stretches_;  // The last used first.
};

}  // namespace

std::string byte_range(Bytes offset, Bytes size) { return text("bytes={}-{}", offset, offset + size - 1); }

std::unexpected<Error> no_such_object(std::string_view path) {
  return missing(text("cannot read {}: it is not there", path));
}

std::unexpected<Error> rewritten_meanwhile(std::string_view path) {
  return fail(Fault::transient, "cannot read {}: it was written again meanwhile", path);
}

std::unexpected<Error> stopped_short(std::string_view path) {
  return fail(Fault::transient, "cannot read {}: the answer stopped short", path);
}

std::unique_ptr<ObjectReader> make_remote_reader(const ObjectInfo& object, Fetch fetch, std::string start) {
  return std::make_unique<RemoteReader>(object, std::move(fetch), std::move(start));
}

Result<std::optional<ObjectInfo>> or_by_listing(Result<std::optional<ObjectInfo>> answer, const std::string& path,
                                                const ListFirst& list_first) {
  if (answer || !is_denied(answer.error())) return answer;
  auto first = list_first(path);
  if (!first && is_denied(first.error())) first = list_first(path + "/");
  if (!first && is_denied(first.error()))
    return denied(text("{}. Or, if it is a folder or missing: {}", answer.error().message, first.error().message));
  TRY(first);
  return *first && (*first)->path == path ? *first : std::nullopt;
}

bool is_listed(std::string_view folder, std::string_view path, const Store::Filter& wanted) {
  if (path.ends_with('/')) return false;  // What consoles make to show an empty folder.
  for (std::size_t end = folder.size(); end < path.size();) {
    end = path.find('/', end + 1);
    if (!wanted(path.substr(0, end))) return false;
  }
  return true;
}

}  // namespace freshet::storage
