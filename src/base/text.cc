#include "base/text.h"

#include <fnmatch.h>
#include <simdjson.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cstring>
#include <numeric>

#include "base/result.h"

namespace freshet {
namespace {

bool is_ascii(std::string_view value) {
  std::uint64_t bits = 0;
  for (std::uint64_t word = 0; value.size() >= sizeof word; value.remove_prefix(sizeof word)) {
    std::memcpy(&word, value.data(), sizeof word);
    bits |= word;
  }
  for (const unsigned char c : value) bits |= c;
  return (bits & 0x8080'8080'8080'8080) == 0;
}

char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

struct Character {
  utf8proc_int32_t code = -1;  // Negative for a byte that is not UTF-8.
  std::string_view bytes;
};

Character take_character(std::string_view& rest) {
  Character character;
  const auto size =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(rest.data()), std::ssize(rest), &character.code);
  character.bytes = rest.substr(0, size > 0 ? size : 1);
  rest.remove_prefix(character.bytes.size());
  return character;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

bool matches_segments(std::span<const std::string> pattern, std::span<const std::string> name) {
  if (pattern.empty() || name.empty()) return pattern.empty() && name.empty();
  if (pattern[0] == "**") {
    return pattern.size() == 1 || matches_segments(pattern.subspan(1), name) ||
           matches_segments(pattern, name.subspan(1));
  }
  return fnmatch(pattern[0].c_str(), name[0].c_str(), FNM_CASEFOLD) == 0 &&
         matches_segments(pattern.subspan(1), name.subspan(1));
}

}  // namespace

std::string fold_case(std::string_view name) {
  std::string folded;
  if (is_ascii(name)) {
    folded = name;
    std::ranges::transform(folded, folded.begin(), ascii_lower);
    return folded;
  }
  while (!name.empty()) {
    const Character character = take_character(name);
    if (character.code < 0) {
      folded += character.bytes;
    } else {
      std::array<utf8proc_uint8_t, 4> lower{};
      const auto size = utf8proc_encode_char(utf8proc_tolower(character.code), lower.data());
      folded.append(lower.begin(), lower.begin() + size);
    }
  }
  return folded;
}

bool same_name(std::string_view a, std::string_view b) {
  // Most names first differ in an ASCII character, which settles it.
  const auto [left, right] = std::ranges::mismatch(a, b, {}, ascii_lower, ascii_lower);
  if (left == a.end() || right == b.end()) return left == a.end() && right == b.end();
  if (((*left | *right) & 0x80) == 0) return false;
  return fold_case(a) == fold_case(b);
}

std::string_view trim(std::string_view value) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!value.empty() && is_space(value.front())) value.remove_prefix(1);
  while (!value.empty() && is_space(value.back())) value.remove_suffix(1);
  return value;
}

std::string without_trailing_slashes(std::string_view path) {
  return std::string(path.substr(0, path.find_last_not_of('/') + 1));
}

std::vector<std::string> split(std::string_view value, char separator) {
  std::vector<std::string> parts;
  for (std::size_t end = 0; end != std::string_view::npos; value.remove_prefix(end + 1)) {
    end = value.find(separator);
    parts.emplace_back(value.substr(0, end));
  }
  return parts;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string joined;
  for (const std::string& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

std::string_view first_characters(std::string_view value, std::size_t count) {
  std::string_view rest = value;
  for (; count > 0 && !rest.empty(); --count) take_character(rest);
  return value.substr(0, value.size() - rest.size());
}

bool is_utf8(std::string_view bytes) { return simdjson::validate_utf8(bytes); }

std::string excerpt(std::string_view bytes, std::size_t limit) {
  std::string shown;
  for (; limit > 0 && !bytes.empty(); --limit) {
    const Character character = take_character(bytes);
    if (character.code == '\n') {
      shown += "\\n";
    } else if (character.code < ' ' || character.code == 0x7f) {
      shown += text("\\x{:02x}", static_cast<unsigned char>(character.bytes[0]));
    } else {
      shown += character.bytes;
    }
  }
  return bytes.empty() ? shown : shown + "...";
}

std::string as_utf8(std::string_view bytes) {
  return is_utf8(bytes) ? std::string(bytes) : excerpt(bytes, bytes.size());
}

std::string in_hex(std::string_view bytes) {
  std::string digits;
  for (const unsigned char byte : bytes) digits += text("{:02x}", byte);
  return digits;
}

std::string with_commas(std::int64_t number) {
  std::string digits = std::to_string(number);
  for (auto at = std::ssize(digits) - 3; at > (number < 0 ? 1 : 0); at -= 3) digits.insert(at, ",");
  return digits;
}

std::string counted(std::int64_t number, std::string_view thing) {
  return with_commas(number) + " " + std::string(thing) + (number == 1 ? "" : "s");
}

std::string sql_string(std::string_view value) { return "'" + join(split(value, '\''), "''") + "'"; }

std::string sql_name(std::string_view name) { return '"' + join(split(name, '"'), "\"\"") + '"'; }

std::string suggestion(std::string_view written, std::span<const std::string> candidates) {
  const std::string folded = fold_case(written);
  std::size_t best = std::max<std::size_t>(2, written.size() / 3) + 1;
  std::string hint;
  for (const std::string& candidate : candidates) {
    const std::size_t distance = edit_distance(folded, fold_case(candidate));
    if (distance < best && distance < written.size()) {
      best = distance;
      hint = text("did you mean '{}'?", candidate);
    }
  }
  return hint;
}

bool matches_glob(std::string_view pattern, std::string_view name) {
  const std::size_t close = pattern.find('}');
  const std::size_t open = pattern.rfind('{', close);
  if (close == std::string_view::npos || open == std::string_view::npos) {
    // fnmatch takes a character to be what the thread's locale says.
    static const auto kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const auto before = uselocale(kUtf8);
    const bool matches = matches_segments(split(pattern, '/'), split(name, '/'));
    uselocale(before);
    return matches;
  }
  return std::ranges::any_of(split(pattern.substr(open + 1, close - open - 1), ','), [&](const std::string& choice) {
    return matches_glob(text("{}{}{}", pattern.substr(0, open), choice, pattern.substr(close + 1)), name);
  });
}

}  // namespace freshet
