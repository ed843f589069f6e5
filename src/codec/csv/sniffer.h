#pragma once

#include <string_view>

#include "codec/csv/syntax.h"
#include "model/definition/format.h"

namespace freshet::codec::csv {

// See Dialect::escapes_anywhere.
bool escapes_anywhere(const CsvOptions& stated);

// A carriage return if the file's lines end in that alone, and otherwise a line feed.
char line_end_in(std::string_view head);

// The stated dialect, completed from `head`: the first lines of a file, in UTF-8.
Dialect sniff(std::string_view head, const CsvOptions& stated);

}  // namespace freshet::codec::csv
