#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/clock.h"
#include "storage/store.h"
#include "table/catalog.h"
#include "table/directory.h"

namespace freshet::lake {

// All that a flow knows of where its tables are, passed in so that tests can put their own in its place.
struct Lake {
  std::string path;
  storage::Store& store;
  table::Catalog& catalog;
  Clock& clock;
  std::string side_files;  // As in LakeDefinition.
  // The catalogs that tables can be published in, by the names of their connections.
  std::map<std::string, std::shared_ptr<table::Directory>> directories;
};

}  // namespace freshet::lake
