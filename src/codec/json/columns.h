#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <vector>

#include "codec/arrow/column_builder.h"
#include "codec/json/node.h"
#include "codec/json/plain_record.h"
#include "codec/json/walk.h"
#include "codec/records/decoder.h"

namespace freshet::codec::json {

// Appends JSON objects to columns of one fixed schema, and says what is wrong with one that does not fit.
class Columns {
 public:
  enum class Fit : std::uint8_t {
    fits,
    grows,  // It would fit a schema with more fields, or wider ones.
    misfit,
    unreadable,
  };

  // Without `extra_fields: add`, a field outside the schema never makes a record grow it.
  Columns(ondemand::parser& parser, Schema schema, const Decoding& decoding, Findings& findings);
  Columns(const Columns&) = delete;
  Columns& operator=(const Columns&) = delete;

  // Unless the record fits, nothing is added, and problem() says why.
  Fit append(std::string_view record);
  [[nodiscard]] const std::string& problem() const { return problem_; }
  // Of the last record.
  [[nodiscard]] const std::vector<Rescue>& rescued() const { return rescued_; }
  // A scalar of another kind than its inferred column, whether or not that could hold it.
  struct OddValue {
    const ColumnBuilder* column;
    Kind kind;
  };
  // Of the last record.
  [[nodiscard]] const std::vector<OddValue>& odd_values() const { return odd_values_; }
  [[nodiscard]] const Schema& schema() const { return root_field_.children; }
  std::shared_ptr<arrow::RecordBatch> finish();

 private:
  bool append_if_plain(std::string_view record);
  Fit read_record(std::string_view record);
  Fit read_value(Node& node, ondemand::value& value);
  Fit read_struct(Node& node, ondemand::value& value);
  Fit find_child(Node& node, const char* raw_key, ondemand::value& value, int& index);
  Fit given_twice(const Node& node);
  Fit read_list(Node& node, ondemand::value& value);
  Fit read_map(Node& node, ondemand::value& value);
  Fit read_string(Node& node, ondemand::value& value);
  Fit read_number(Node& node, ondemand::value& value);
  Fit read_long_number(Node& node, ondemand::value& value);
  Fit read_unusual_number(Node& node, std::string_view token);
  Fit read_other(Node& node, ondemand::value& value, Type type);
  Fit read_extra(const Node& parent, std::string_view name, ondemand::value& value);
  Fit refuse(Fit fit, std::string problem);
  Fit unreadable(simdjson::error_code code);
  Fit misfit(const Node& node, std::string_view value);
  // A scalar that its column cannot hold. The record is read on, so that all its odd values are counted.
  Fit pass_misfit(const Node& node, Kind kind, std::string_view value, std::string_view as_written);
  void note_kind(const Node& node, Kind kind);
  Fit read_escaped(const Node& node, ondemand::value& value, std::string_view& content);
  // Adds a null in the value's place, if the flow and the column allow that.
  bool rescue(const Node& node, std::string_view value);

  ondemand::parser& parser_;
  Field root_field_;
  ColumnBuilder root_column_;
  Node root_;
  ExtraFields extra_fields_;
  bool rescues_;
  std::vector<Rescue> rescued_;
  std::vector<OddValue> odd_values_;
  bool has_misfit_ = false;    // Then `problem_` is that of the first.
  bool needs_growth_ = false;  // The record has a field that the schema lacks.
  Findings& findings_;
  PlainRecords plain_;
  // Trying costs time, so after a record that was not plain, some are not tried: more each time, until one is plain.
  int next_pause_ = 1;
  int pause_ = 1;  // The first record teaches its keys.
  ondemand::document document_;
  bool has_escapes_ = false;  // Anywhere in the record at hand.
  std::string problem_;
};

std::string describe(simdjson::error_code code);

}  // namespace freshet::codec::json
