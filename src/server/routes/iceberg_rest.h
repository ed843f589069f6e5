// The read side of Iceberg's REST catalog protocol.
#pragma once

#include <string_view>

#include "server/router.h"
#include "table/catalog.h"

namespace freshet::server {

constexpr std::string_view kIcebergRoot = "/iceberg";

// The request's path must start with kIcebergRoot. A failure is answered in the protocol's own form.
Reply answer_iceberg(table::Catalog& catalog, const Request& request);

}  // namespace freshet::server
