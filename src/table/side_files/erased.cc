#include "table/side_files/erased.h"

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>
#include <simdjson.h>

#include <algorithm>
#include <cctype>

#include "base/damage.h"
#include "base/ids.h"
#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "codec/bytes/checksum.h"
#include "codec/bytes/sha256.h"
#include "model/stored/stored.h"

namespace freshet::table {
namespace {

constexpr std::int64_t kHintsOfOneLength = 65'536;

bool is_inside_word(std::string_view words, std::size_t at) {
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c >= 0x80; };
  return at > 0 && at < words.size() && is_letter(words[at - 1]) && is_letter(words[at]);
}

// Whether `before` ends with `name`, apart from quotes, separators and case. `name` is in lower case.
bool follows_name(std::string_view before, std::string_view name) {
  constexpr std::size_t kLongestCharacter = 4;  // A letter's two cases may differ in size.
  before = before.substr(0, before.find_last_not_of(" \t\"\\:=") + 1);
  return fold_case(before.substr(before.size() - std::min(before.size(), kLongestCharacter * name.size())))
      .ends_with(name);
}

// Resolves JSON's escapes, which most writers use for every letter outside ASCII. The text need not be valid JSON.
std::string without_escapes(std::string_view words) {
  constexpr std::size_t kSurrogatePair = 12;
  constexpr std::size_t kCodeUnit = 6;
  constexpr std::size_t kOneLetter = 2;
  simdjson::dom::parser parser;
  std::string plain;
  while (!words.empty()) {
    std::string_view meant = words.substr(0, std::max<std::size_t>(words.find('\\'), 1));
    std::size_t size = meant.size();
    for (const std::size_t length : {kOneLetter, kCodeUnit, kSurrogatePair}) {
      if (!words.starts_with('\\') || length > words.size()) break;
      if (parser.parse(text("\"{}\"", words.substr(0, length))).get(meant) != simdjson::SUCCESS) continue;
      size = length;
      break;
    }
    plain += meant;
    words.remove_prefix(size);
  }
  return plain;
}

}  // namespace

Result<Erased> Erased::load(storage::Store& store, const std::string& path) {
  Erased erased;
  if (path.empty()) {
    erased.values_.key = random_uuid();
    return erased;
  }
  TRY_ASSIGN(const std::string stored, must_exist(store.get(path)));
  TRY_ASSIGN(erased.values_, within(path, from_stored<ErasedValues>(stored)));
  return erased;
}

std::vector<std::string> Erased::columns() const {
  std::vector<std::string> names;
  names.reserve(values_.columns.size());
  for (const ErasedColumn& column : values_.columns) names.push_back(column.name);
  return names;
}

std::int64_t Erased::hint_of(std::string_view value) const {
  return (std::ssize(value) * kHintsOfOneLength) +
         (codec::checksum(value, codec::checksum(values_.key)) % kHintsOfOneLength);
}

std::string Erased::hash_of(std::string_view value) const {
  return codec::sha256_hex(value, values_.key).substr(0, 32);
}

bool Erased::has(const ErasedColumn& column, std::string_view value) const {
  return column.hints.contains(hint_of(value)) && column.hashes.contains(hash_of(value));
}

void Erased::add(const std::string& column, std::string_view value) {
  const std::string name = fold_case(column);
  auto own = std::ranges::find(values_.columns, name, &ErasedColumn::name);
  if (own == values_.columns.end()) own = values_.columns.insert(own, {name});
  own->hints.insert(hint_of(value));
  own->hashes.insert(hash_of(value));
}

Result<std::vector<bool>> Erased::find_in(const arrow::RecordBatch& rows) const {
  std::vector<bool> found(rows.num_rows());
  TRY_ASSIGN(const Schema schema, codec::from_arrow(*rows.schema()));
  for (const ErasedColumn& column : values_.columns) {
    const std::vector<int> path = find_path(schema, column.name);
    if (path.empty()) continue;
    TRY_ASSIGN(codec::ArrayPtr values, codec::column_at(rows, path));
    TRY_ASSIGN(values, codec::conform(values, arrow::utf8()));
    const auto& texts = dynamic_cast<const arrow::StringArray&>(*values);
    for (std::int64_t row = 0; row < texts.length(); ++row) {
      if (texts.IsValid(row) && has(column, texts.GetView(row))) found[row] = true;
    }
  }
  return found;
}

bool Erased::is_in_text(std::string_view words, bool may_be_bare) const {
  const std::string unescaped = words.contains('\\') ? without_escapes(words) : "";
  return std::ranges::any_of(values_.columns, [&](const ErasedColumn& column) {
    return is_in_text(column, words, may_be_bare) || is_in_text(column, unescaped, may_be_bare);
  });
}

bool Erased::is_in_text(const ErasedColumn& column, std::string_view words, bool may_be_bare) const {
  constexpr std::size_t kTellingLength = 6;
  const std::string name = split(column.name, '.').back();
  const bool needs_name = !may_be_bare || fold_case(words).contains(text("\"{}\"", name));
  for (auto hint = column.hints.begin(); hint != column.hints.end();
       hint = column.hints.lower_bound(((*hint / kHintsOfOneLength) + 1) * kHintsOfOneLength)) {
    const auto length = static_cast<std::size_t>(*hint / kHintsOfOneLength);
    for (std::size_t at = 0; at + length <= words.size(); ++at) {
      if (is_inside_word(words, at) || is_inside_word(words, at + length) || !has(column, words.substr(at, length)))
        continue;
      if (length >= kTellingLength || !needs_name || follows_name(words.substr(0, at), name)) return true;
    }
  }
  return false;
}

}  // namespace freshet::table
