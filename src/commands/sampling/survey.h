// What some records have in each of their fields.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/json.h"
#include "model/schema/schema.h"

namespace freshet::commands {

struct FieldSurvey {
  std::string path;                           // Dotted. It passes through lists without naming them.
  std::string type;                           // That a table would give it. Empty if no record that fits has it.
  std::int64_t records = 0;                   // That have a value there.
  std::map<std::string, std::int64_t> kinds;  // Of its values: text, number, boolean, object or list.
  std::vector<std::string> examples;          // As JSON, with one of each kind.
  bool is_likely_key = false;
  bool is_likely_time = false;

  [[nodiscard]] bool clashes() const { return kinds.size() > 1; }
};

class Survey {
 public:
  void add(const JsonView& record);

  [[nodiscard]] std::int64_t records() const { return records_; }
  // In the order in which they came. `schema` is what decoding the same records gave.
  [[nodiscard]] std::vector<FieldSurvey> fields(const Schema& schema) const;

 private:
  struct Seen {
    FieldSurvey field;
    std::int64_t last_record = -1;
    bool is_in_list = false;
    std::set<std::size_t> hashes;  // Of its distinct values.
    std::int64_t values = 0;
    std::int64_t like_times = 0;  // Of those, the numbers that could be a recent time since 1970.
  };

  void add_object(const JsonView& object, const std::string& parent, bool is_in_list);
  void add_value(const std::string& path, const JsonView& value, bool is_in_list);

  std::int64_t records_ = 0;
  std::vector<Seen> seen_;
  std::map<std::string, std::size_t> places_;  // Positions in `seen_`, by path in lower case.
};

}  // namespace freshet::commands
