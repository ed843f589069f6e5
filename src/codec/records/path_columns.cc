#include "codec/records/path_columns.h"

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/compute/api_vector.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "base/arrow_result.h"
#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "codec/arrow/column_builder.h"
#include "codec/arrow/columns.h"
#include "codec/csv/cell.h"
#include "model/schema/schema_growth.h"

namespace freshet::codec {
namespace {

// Hive writes a character that a name cannot have as %XX. A percent sign before anything else is itself.
std::string without_percent_escapes(std::string_view written) {
  std::string plain;
  for (std::size_t at = 0; at < written.size(); ++at) {
    const std::string_view digits = written[at] == '%' ? written.substr(at + 1, 2) : "";
    unsigned char code = 0;
    const bool is_escape =
        digits.size() == 2 && std::from_chars(digits.begin(), digits.end(), code, 16).ptr == digits.end();
    plain += is_escape ? static_cast<char>(code) : written[at];
    at += is_escape ? 2 : 0;
  }
  return as_utf8(plain);
}

// A folder's value has no other rows to settle how it should be read, so an ambiguous value is text.
csv::Reading read_path_value(std::string_view value, std::string& scratch) {
  const csv::Reading reading = csv::read_cell(value, {.decimal = '.'}, scratch);
  return reading.is_doubtful || reading.kind == Kind::string ? csv::Reading{.text = value} : reading;
}

// `month=01` is a number too, once `month=12` has made the column one.
bool add_path_value(ColumnBuilder& column, const std::string& value) {
  if (column.field().kind == Kind::binary) {
    column.add_bytes(value);
    return true;
  }
  std::string scratch;
  const csv::Reading reading = read_path_value(value, scratch);
  if (column.field().kind == Kind::timestamp && reading.kind == Kind::timestamptz) return false;
  return column.add_parsed(column.field().kind == Kind::string ? value : reading.text);
}

class PathFiller {
 public:
  PathFiller(std::span<const FileRun> runs, const Decoding& decoding, Schema& schema, Decoded& decoded)
      : runs_(runs), decoding_(decoding), schema_(schema), decoded_(decoded) {}

  Result<void> fill(const std::string& name) {
    const std::vector<const std::string*> wanted = values_wanted(name);
    if (std::ranges::count(wanted, nullptr) == std::ssize(wanted)) return {};
    if (decoding_.admits_new_columns()) TRY(grow_for(name, wanted));
    const Field* field = find_field(schema_, name);
    if (field == nullptr) return {};

    // The folders' values are appended to the column, and each row then picks its own value or its folder's.
    const int index = static_cast<int>(field - schema_.data());
    BatchPtr& rows = decoded_.rows.batch;
    ColumnBuilder values(*field, field->name);
    std::vector<std::int64_t> picks(wanted.size());
    const std::string* last = nullptr;
    bool fits = false;
    for (std::int64_t row = 0; row < std::ssize(wanted); ++row) {
      if (wanted[row] != nullptr && wanted[row] != last) fits = add_path_value(values, *(last = wanted[row]));
      picks[row] = wanted[row] != nullptr && fits ? rows->num_rows() + values.length() - 1 : row;
      if (wanted[row] != nullptr && !fits) refuse(decoded_.rows.records[row], *field, *wanted[row]);
    }
    const ArrayPtr of_files = arrow::MakeArray(values.finish(values.length(), rows->column(index)->type()));
    TRY_ASSIGN(const ArrayPtr both, checked(arrow::Concatenate({rows->column(index), of_files})));
    const arrow::Int64Array indexes(rows->num_rows(), arrow::Buffer::FromVector(std::move(picks)));
    TRY_ASSIGN(const ArrayPtr column, checked(arrow::compute::Take(*both, indexes)));
    TRY_ASSIGN(rows, checked(rows->SetColumn(index, rows->schema()->field(index), column)));
    return {};
  }

  Result<void> drop_refused() {
    if (refused_.empty()) return {};
    std::vector<std::int32_t> kept;
    for (std::int32_t row = 0; row < std::ssize(decoded_.rows.records); ++row) {
      if (!refused_.contains(decoded_.rows.records[row])) kept.push_back(row);
    }
    std::erase_if(decoded_.rows.records, [&](std::int32_t record) { return refused_.contains(record); });
    TRY_ASSIGN(decoded_.rows.batch, take_rows(decoded_.rows.batch, kept));
    return {};
  }

 private:
  // The folder's value for each row. Null if the row has a value of its own, or its file's path has none.
  [[nodiscard]] std::vector<const std::string*> values_wanted(const std::string& name) const {
    const Field* field = find_field(schema_, name);
    const ArrayPtr own =
        field == nullptr ? nullptr : decoded_.rows.batch->column(static_cast<int>(field - schema_.data()));
    const std::vector<std::int32_t>& records = decoded_.rows.records;
    std::vector<const std::string*> wanted(records.size());
    std::int64_t row = 0;
    for (const FileRun& run : runs_) {
      const auto found =
          std::ranges::find_if(run.values, [&](const PathValue& each) { return same_name(each.name, name); });
      const std::string* value = found != run.values.end() && found->value ? &*found->value : nullptr;
      for (; row < std::ssize(records) && records[row] < run.end; ++row) {
        if (!own || own->IsNull(row)) wanted[row] = value;
      }
    }
    return wanted;
  }

  Result<void> grow_for(const std::string& name, std::vector<const std::string*> wanted) {
    wanted.erase(std::ranges::unique(wanted).begin(), wanted.end());
    std::erase(wanted, nullptr);
    std::string scratch;
    for (const std::string* value : wanted) {
      Field seen = read_path_value(*value, scratch).type();
      seen.name = name;
      grow(schema_, starting_schema({.hints = decoding_.hints}, {seen}));
    }
    TRY_ASSIGN(decoded_.rows.batch, conform(*decoded_.rows.batch, to_arrow(schema_)));
    return {};
  }

  void refuse(std::int32_t record, const Field& field, const std::string& value) {
    if (decoding_.rescues && !field.required) {
      decoded_.rescued.push_back({record, field.name, value});
    } else if (refused_.insert(record).second) {
      decoded_.rejections.push_back(
          {record, kSchemaRule,
           text("'{}' is of type {}, which cannot hold \"{}\" from the file's folder; {}", field.name,
                excerpt(type_name(field)), excerpt(value),
                field.typing == Typing::declared ? "correct the declared schema"
                                                 : text("`columns: {{{}: string}}` would admit it", field.name))});
    }
  }

  std::span<const FileRun> runs_;
  const Decoding& decoding_;
  Schema& schema_;
  Decoded& decoded_;
  std::set<std::int32_t> refused_;
};

}  // namespace

std::vector<PathValue> values_in_path(std::string_view file, std::string_view root) {
  if (file == root || !file.contains('=')) return {};
  if (file.starts_with(root) && file.substr(root.size()).starts_with('/')) file.remove_prefix(root.size());
  std::vector<std::string> folders = split(file, '/');
  folders.pop_back();
  std::vector<PathValue> values;
  for (const std::string& folder : folders) {
    const std::size_t sign = folder.find('=');
    if (sign == 0 || sign == std::string::npos) continue;
    PathValue found{without_percent_escapes(folder.substr(0, sign)), without_percent_escapes(folder.substr(sign + 1))};
    if (found.value == "" || found.value == "__HIVE_DEFAULT_PARTITION__") found.value.reset();
    std::erase_if(values, [&](const PathValue& outer) { return same_name(outer.name, found.name); });
    values.push_back(std::move(found));
  }
  return values;
}

Result<void> fill_path_columns(std::span<const FileRun> runs, const Decoding& decoding, Schema& schema,
                               Decoded& decoded) {
  PathFiller filler(runs, decoding, schema, decoded);
  std::set<std::string> filled;
  for (const FileRun& run : runs) {
    for (const PathValue& each : run.values) {
      if (filled.insert(fold_case(each.name)).second) TRY(filler.fill(each.name));
    }
  }
  return filler.drop_refused();
}

}  // namespace freshet::codec
