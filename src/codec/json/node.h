#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "codec/arrow/column_builder.h"
#include "codec/json/spelled_keys.h"

namespace freshet::codec::json {

// A column, and what earlier records have shown of how their keys are spelled and ordered.
struct Node {
  explicit Node(ColumnBuilder& builder);

  // A child that is declared `not null`, and has no value in this row.
  [[nodiscard]] const Node* missing_child(std::int64_t row) const;

  ColumnBuilder* column;
  Kind kind;
  Typing typing;
  ExpectedKey key;      // As a record last spelled it.
  int follower = 0;     // The sibling that came next last time; records mostly repeat their order.
  int first_child = 0;  // The same, for the start of this struct.
  bool has_required = false;
  std::vector<Node> children;
  SpelledKeys by_key;
  SpelledKeys strangers;  // Keys that are no child's, such as those that have only ever been null.
  std::unordered_map<std::string, int> by_folded_name;
};

}  // namespace freshet::codec::json
