#include "model/schema/family_log.h"

#include "model/schema/origin.h"

namespace freshet {

const Schema& log_columns() {
  static const Schema kColumns = [] {
    Schema columns{{"payload", Kind::binary}, {"form", Kind::binary}};
    columns.append_range(stored_origin_columns());
    columns.insert(columns.end(), {{std::string(kRouteColumn), Kind::int64},
                                   {std::string(kPlaceColumn), Kind::int64},
                                   {std::string(kCommitColumn), Kind::int64},
                                   {std::string(kTimeColumn), Kind::timestamptz}});
    return columns;
  }();
  return kColumns;
}

}  // namespace freshet
