#include "table/parquet/encoder/runs.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace freshet::table::encoder {
namespace {

// Values are packed eight at a time.
constexpr std::size_t kGroup = 8;
// As many as a header of one byte can count. Other writers stop there too, so every reader has met no more.
constexpr std::size_t kMostGroups = 63;
// A shorter run would save less than the two headers that it costs.
constexpr std::size_t kLeastRunBits = 32;

template <class T>
char* pack_group(char* out, const T* values, int width) {
  using Word = std::conditional_t<sizeof(T) == 1, std::uint64_t, unsigned __int128>;
  std::uint64_t low = 0;
  std::uint64_t high = 0;
#pragma GCC unroll 4
  for (std::size_t index = 0; index < kGroup / 2; ++index) {
    low |= std::uint64_t{values[index]} << (index * width);
    high |= std::uint64_t{values[index + (kGroup / 2)]} << (index * width);
  }
  const Word word = low | (Word{high} << (kGroup / 2 * width));
  std::memcpy(out, &word, sizeof word);
  return out + width;
}

// Only a page's last values may fall short of a group.
template <class T>
char* pack(char* out, std::span<const T> values, int width) {
  while (!values.empty()) {
    const std::size_t count = std::min(values.size(), kMostGroups * kGroup);
    *out++ = static_cast<char>((((count + kGroup - 1) / kGroup) << 1) | 1);
    std::size_t at = 0;
    for (; at + kGroup <= count; at += kGroup) out = pack_group(out, &values[at], width);
    if (at < count) {
      std::array<T, kGroup> last{};
      std::ranges::copy(values.subspan(at), last.begin());
      out = pack_group(out, last.data(), width);
    }
    values = values.subspan(count);
  }
  return out;
}

template <class T>
char* repeat(char* out, T value, std::size_t count, int width) {
  std::size_t header = count << 1;
  for (; header >= 0x80; header >>= 7) *out++ = static_cast<char>(header | 0x80);
  *out++ = static_cast<char>(header);
  std::memcpy(out, &value, sizeof value);
  return out + ((width + 7) / 8);
}

// Whether each of the group's values equals the one after it.
template <class T>
bool continues_run(const T* group) {
  return std::memcmp(group, group + 1, kGroup * sizeof(T)) == 0;
}

template <class T>
char* encode(char* out, std::span<const T> values, int width) {
  std::size_t unwritten = 0;
  for (std::size_t at = 0; at + kGroup < values.size();) {
    std::size_t end = at;
    while (end + kGroup < values.size() && continues_run(&values[end])) end += kGroup;
    if ((end - at) * width < kLeastRunBits) {
      at = end + kGroup;
      continue;
    }
    while (end < values.size() && values[end] == values[at]) ++end;
    out = pack(out, values.subspan(unwritten, at - unwritten), width);
    out = repeat(out, values[at], end - at, width);
    at = unwritten = end;
  }
  return pack(out, values.subspan(unwritten), width);
}

template <class T>
void append(std::string& page, std::span<const T> values, int width) {
  // A group takes no more than its values and a header, and is stored as one wide word.
  const std::size_t start = page.size();
  const std::size_t most = (((values.size() / kGroup) + 1) * (width + 1)) + sizeof(unsigned __int128);
  page.resize_and_overwrite(start + most,
                            [&](char* bytes, std::size_t) { return encode(bytes + start, values, width) - bytes; });
}

}  // namespace

void append_runs(std::string& page, std::span<const std::uint8_t> values, int width) { append(page, values, width); }

void append_runs(std::string& page, std::span<const std::uint16_t> values, int width) { append(page, values, width); }

}  // namespace freshet::table::encoder
