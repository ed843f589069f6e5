#include "connectors/forms.h"

#include "connectors/flow/types.h"
#include "model/messages/ranges.h"

namespace freshet::connectors {

// These member names are stored in checkpoints.
JSON_FORM(InputPosition, id, table, generation, commit, rows, changes_after, has_read_data_files, changes_read,
          outside_change, rollback)
JSON_FORM(TableCopy, version, start, start_micros, columns, key, follows_another, storage, part, cursor, done_in_part,
          end, snapshot, is_exact)
JSON_FORM(FlowPosition, through, inputs, view, copy)

MESSAGE_FORM(TableOutcome, rows)

}  // namespace freshet::connectors

namespace freshet {

extern template std::string to_message(const TableRange&);
extern template Result<TableRange> from_message<TableRange>(std::string_view);
POSITION_TYPE(connectors::FlowPosition)
MESSAGE_TYPE(connectors::TableOutcome)

}  // namespace freshet
