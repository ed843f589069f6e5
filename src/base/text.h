// Small operations on UTF-8 text.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace freshet {

// Names match without regard to case, in any script.
std::string fold_case(std::string_view name);
bool same_name(std::string_view a, std::string_view b);

std::string_view trim(std::string_view value);
std::string without_trailing_slashes(std::string_view path);
std::vector<std::string> split(std::string_view value, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);

// The first `count` characters.
std::string_view first_characters(std::string_view value, std::size_t count);
bool is_utf8(std::string_view bytes);
// Any bytes as one line of valid UTF-8, cut to about `limit` characters: for quoting in messages.
std::string excerpt(std::string_view bytes, std::size_t limit = 60);

// The bytes themselves if they are UTF-8, and otherwise with escapes.
std::string as_utf8(std::string_view bytes);

// Two lower-case digits for each byte.
std::string in_hex(std::string_view bytes);

// "1,200".
std::string with_commas(std::int64_t number);
// "1 file", "1,200 files".
std::string counted(std::int64_t number, std::string_view thing);

// As SQL's string literal, and as its quoted name.
std::string sql_string(std::string_view value);
std::string sql_name(std::string_view name);

// "did you mean 'amount'?" for the nearest candidate, or empty when none is near.
std::string suggestion(std::string_view written, std::span<const std::string> candidates);

// `*` and `?` stop at '/', `**/` crosses folders, `[a-c]` is a set and `{a,b}` a choice. Case is ignored.
bool matches_glob(std::string_view pattern, std::string_view name);

// Nothing unless all of `written` is the number.
template <class T>
std::optional<T> parse_number(std::string_view written) {
  T number{};
  const auto [rest, error] = std::from_chars(written.begin(), written.end(), number);
  return error == std::errc{} && rest == written.end() ? std::optional(number) : std::nullopt;
}

}  // namespace freshet
