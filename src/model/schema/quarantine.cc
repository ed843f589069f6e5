#include "model/schema/quarantine.h"

namespace freshet {

const Schema& quarantine_columns() {
  static const Schema kColumns = [] {
    Schema columns{{"flow", Kind::string},
                   {"stage", Kind::string},
                   {"rule", Kind::string},
                   {"error", Kind::string},
                   {"position", Kind::string},
                   {"payload", Kind::binary},
                   {"payload_is_whole", Kind::boolean}};
    columns.append_range(stored_origin_columns());
    columns.insert(columns.end(),
                   {{std::string(kCommitColumn), Kind::int64}, {std::string(kTimeColumn), Kind::timestamptz}});
    return columns;
  }();
  return kColumns;
}

}  // namespace freshet
