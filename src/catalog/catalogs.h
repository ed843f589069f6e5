#pragma once

#include <memory>
#include "model/definition/connection.h"
#include "storage/store.h"
#include "table/catalog.h"
#include "table/directory.h"

namespace freshet::catalog {

// Making a directory, a catalog or a store contacts no service.

// A SQLite file in the layout of Iceberg's JDBC catalog, under the catalog name `freshet`.
std::unique_ptr<table::Directory> make_embedded_directory(const std::string& path);
// A PostgreSQL database in the same layout.
std::unique_ptr<table::Directory> make_postgres_directory(const PostgresConnection& connection);
std::unique_ptr<table::Directory> make_glue_directory(const GlueConnection& connection);
std::unique_ptr<table::Directory> make_hive_directory(const HiveConnection& connection);
std::unique_ptr<table::Directory> make_rest_directory(const RestConnection& connection);
// Null if the connection is not to a catalog.
std::unique_ptr<table::Directory> make_directory(const Connection& connection);

// Writes each commit's metadata itself, and then has `directory` point at it.
std::unique_ptr<table::Catalog> make_pointer_catalog(std::unique_ptr<table::Directory> directory,
                                                     storage::Store& store);
// The lake's catalog must be a REST one.
std::unique_ptr<table::Catalog> make_rest_catalog(const LakeDefinition& lake, storage::Store& store);
// `embedded` is the file to use if the lake names no other catalog.
std::unique_ptr<table::Catalog> make_catalog(const LakeDefinition& lake, const std::string& embedded,
                                             storage::Store& store);

// Reaches each of the lake's tables with the credentials that its REST catalog hands out.
std::unique_ptr<storage::Store> make_vended_store(const LakeDefinition& lake);
// The store for the lake's tables, vended or not, behind a cache of small files.
std::shared_ptr<storage::Store> make_lake_store(const LakeDefinition& lake);

bool vends_credentials(const LakeDefinition& lake);

}  // namespace freshet::catalog
