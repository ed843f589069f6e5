#include "table/parquet/encoder/dictionary.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/units.h"
#include "table/parquet/encoder/plain.h"

namespace freshet::table::encoder {
namespace {

constexpr std::size_t kMostValues = 0xffff;
constexpr std::size_t kLargestPage = kMiB;
// Readers size their batches by a file's bytes, which say nothing of how often a long value repeats.
constexpr std::size_t kLongestEntry = 8 * kKiB;
constexpr std::size_t kFirstTable = 64;
// The hash table has at least this many places for each value, because a collision costs a mispredicted branch.
constexpr std::size_t kSparseness = 4;
constexpr std::uint32_t kIndexBits = 0xffff;

// Two words that may overlap cover a short text with its length, so that it is hashed and compared without a call.
constexpr std::size_t kLongestInTwoWords = 16;

[[gnu::always_inline]] inline std::pair<std::uint64_t, std::uint64_t> words_of(std::string_view short_text) {
  if (short_text.size() >= sizeof(std::uint64_t))
    return {load<std::uint64_t>(short_text.begin()), load<std::uint64_t>(short_text.end() - sizeof(std::uint64_t))};
  return {load<std::uint32_t>(short_text.begin()), load<std::uint32_t>(short_text.end() - sizeof(std::uint32_t))};
}

std::uint64_t mixed(std::uint64_t bits) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  return (bits ^ (bits >> 32)) * kGoldenRatio;
}

template <std::size_t Width>
[[gnu::always_inline]] inline std::uint64_t hash_of(std::string_view value) {
  if constexpr (Width == 0) {
    if (value.size() > kLongestInTwoWords) return XXH3_64bits(value.data(), value.size());
    const auto [first, last] = words_of(value);
    return mixed(mixed(mixed(first) + last));
  } else {
    std::uint64_t bits = 0;
    std::memcpy(&bits, value.data(), Width);
    return mixed(mixed(bits));
  }
}

template <std::size_t Width>
std::string_view first_of(std::string_view plain) {
  return {plain.begin(), Width > 0 ? Width : kLengthSize + load<std::uint32_t>(plain.begin())};
}

template <std::size_t Width>
[[gnu::always_inline]] inline bool same(std::string_view a, std::string_view b) {
  if constexpr (Width > 0) return std::memcmp(a.data(), b.data(), Width) == 0;
  return a.size() == b.size() && (a.size() <= kLongestInTwoWords ? words_of(a) == words_of(b) : a == b);
}

std::size_t place_of(std::uint64_t hash) { return hash >> 32; }
std::uint32_t tag_of(std::uint64_t hash) { return hash & ~kIndexBits; }

}  // namespace

Dictionary::Dictionary(std::size_t width) : width_(width), table_(kFirstTable) {}

template <std::size_t Width>
std::string_view Dictionary::value(std::size_t index) const {
  if constexpr (Width == 0) {
    return {page_.data() + starts_[index], starts_[index + 1] - starts_[index]};
  } else {
    return {page_.data() + (index * Width), Width};
  }
}

template <std::size_t Width>
[[gnu::noinline]] bool Dictionary::add(std::string_view plain, Entry& place, std::uint64_t hash) {
  if (size_ == kMostValues || page_.size() + plain.size() > kLargestPage || plain.size() > kLongestEntry) return false;
  page_.append(plain);
  if (Width == 0) starts_.push_back(page_.size());
  place = tag_of(hash) | ++size_;
  if (size_ * kSparseness <= table_.size()) return true;

  table_.assign(table_.size() * 2, 0);
  const std::size_t mask = table_.size() - 1;
  for (std::size_t index = 0; index < size_; ++index) {
    const std::uint64_t known = hash_of<Width>(value<Width>(index));
    std::size_t at = place_of(known) & mask;
    while (table_[at] != 0) at = (at + 1) & mask;
    table_[at] = tag_of(known) | (index + 1);
  }
  return true;
}

template <std::size_t Width>
inline int Dictionary::index_of(std::string_view plain, std::uint64_t hash) {
  const std::size_t mask = table_.size() - 1;
  for (std::size_t at = place_of(hash) & mask;; at = (at + 1) & mask) {
    const Entry entry = table_[at];
    if (entry == 0) [[unlikely]]
      return add<Width>(plain, table_[at], hash) ? static_cast<int>(size_ - 1) : -1;
    const Index index = (entry & kIndexBits) - 1;
    if (tag_of(entry) == tag_of(hash) && same<Width>(value<Width>(index), plain)) return index;
  }
}

// A few values are hashed ahead, so that their places, and then the values there, are fetched from memory together.
template <std::size_t Width>
std::string_view Dictionary::encode_as(std::string_view plain, std::vector<Index>& indexes) {
  constexpr std::size_t kAhead = 64;
  std::array<std::uint64_t, kAhead> hashes{};
  std::array<Index, kAhead> found{};
  while (!plain.empty()) {
    std::size_t count = 0;
    for (std::string_view rest = plain; count < kAhead && !rest.empty(); ++count) {
      hashes[count] = hash_of<Width>(first_of<Width>(rest));
      __builtin_prefetch(&table_[place_of(hashes[count]) & (table_.size() - 1)]);
      rest.remove_prefix(first_of<Width>(rest).size());
    }
    for (const std::uint64_t hash : std::span(hashes).first(count)) {
      if (const Entry entry = table_[place_of(hash) & (table_.size() - 1)]; entry != 0)
        __builtin_prefetch(value<Width>((entry & kIndexBits) - 1).data());
    }
    std::size_t done = 0;
    for (; done < count; ++done) {
      const std::string_view next = first_of<Width>(plain);
      const int index = index_of<Width>(next, hashes[done]);
      if (index < 0) break;
      found[done] = index;
      plain.remove_prefix(next.size());
    }
    indexes.append_range(std::span(found).first(done));
    if (done < count) break;
  }
  return plain;
}

std::string_view Dictionary::encode(std::string_view plain, std::vector<Index>& indexes) {
  const std::size_t before = indexes.size();
  const std::string_view rest = width_ == 0   ? encode_as<0>(plain, indexes)
                                : width_ == 4 ? encode_as<4>(plain, indexes)
                                              : encode_as<8>(plain, indexes);
  seen_ += indexes.size() - before;
  return rest;
}

void Dictionary::decode(std::span<const Index> indexes, std::string& plain) const {
  for (const Index index : indexes) plain += width_ == 0 ? value<0>(index) : page().substr(index * width_, width_);
}

bool Dictionary::pays(bool more_follow) const {
  if (size_ == 0) return false;
  if (size_ * 2 <= seen_) return true;
  // Of n values drawn evenly from d, about n * n / 2d repeat an earlier one.
  const std::size_t room = std::min(kMostValues, kLargestPage * size_ / page_.size());
  return more_follow && seen_ * seen_ <= 2 * room * (seen_ - size_);
}

std::string_view Dictionary::values_from(std::size_t index) const {
  return page().substr(width_ == 0 ? starts_[index] : index * width_);
}

std::size_t Dictionary::memory() const { return page_.size() + ((starts_.size() + table_.size()) * sizeof(Entry)); }

}  // namespace freshet::table::encoder
