// The order in which a sync takes its files.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "connectors/files/listing.h"

namespace freshet::connectors {

bool comes_before(const FileSource& source, const ListedFile& some, const ListedFile& other);

// Warns of two files whose names and modification times are in opposite orders, if at least one of them is new. It does
// so only if the files' order decides between the rows of a key, and `order` is not set. `files` are sorted by name.
std::optional<Error> warn_of_order(const FileSource& source, std::span<const ListedFile> files,
                                   const std::function<bool(const ListedFile&)>& is_new);

}  // namespace freshet::connectors
