#pragma once

#include <string>
#include <string_view>

#include "codec/json/node.h"
#include "codec/json/walk.h"
#include "codec/records/findings.h"

namespace freshet::codec::json {

// A short cut for the records that programs write: on one line, with keys that earlier records had, and with values
// of their columns' own types. It reads such a record in one pass, where simdjson takes two. It judges nothing: any
// other record is left to `Columns`, which gives the same rows for these.
class PlainRecords {
 public:
  // `parser` takes the escapes out of strings. It has read the records that taught the keys.
  PlainRecords(const ondemand::parser& parser, Findings& findings) : parser_(parser), findings_(findings) {}

  // False if the record is not plain. Part of it may then have been added.
  bool add(Node& root, std::string_view record);

 private:
  // Each takes the place where its value starts, and gives the place after it, or null if the value is not plain.
  const char* add_value(Node& node, const char* at);
  const char* add_struct(Node& node, const char* at);
  const char* add_list(Node& node, const char* at);
  const char* add_string(Node& node, const char* at);
  const char* add_unusual_string(Node& node, const char* at);
  const char* add_number(Node& node, const char* at);
  bool add_long_number(Node& node, std::string_view token);
  // For a key other than the expected one. Gives the place after the key. `index` is negative if it is no child's, and
  // the place is then after the value.
  const char* find_child(const Node& node, const char* at, int& index) const;

  const ondemand::parser& parser_;
  Findings& findings_;
  const char* end_ = nullptr;  // Of the record at hand. No value starts there or later, so reads stay in the padding.
  std::string unescaped_;
};

}  // namespace freshet::codec::json
