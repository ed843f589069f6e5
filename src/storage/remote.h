// The clouds' stores, and what they share.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "model/definition/connection.h"
#include "model/definition/location.h"
#include "storage/lease.h"
#include "storage/store.h"

namespace freshet::storage {

std::unique_ptr<Store> make_s3_store(const AwsConnection& connection);
Result<std::unique_ptr<Store>> make_gcs_store(const GcsConnection& connection);
// For the account that `location` names, or else the connection's.
Result<std::unique_ptr<Store>> make_azure_store(const AzureConnection& connection, const Location& location);

// The same clouds, reached with credentials that expire. `renew` fetches the next ones.
std::unique_ptr<Store> make_s3_store(const Lease<AwsConnection>& first, Renew<AwsConnection> renew);
// The lease is of an OAuth2 access token.
Result<std::unique_ptr<Store>> make_gcs_store(const GcsConnection& connection, const Lease<std::string>& first,
                                              Renew<std::string> renew);
// The lease is of a shared access signature.
Result<std::unique_ptr<Store>> make_azure_store(const AzureConnection& connection, const Location& location,
                                                Lease<std::string> first, Renew<std::string> renew);

// The value of a Range header.
std::string byte_range(Bytes offset, Bytes size);

// The failures of a read that every cloud has. The first is_missing().
std::unexpected<Error> no_such_object(std::string_view path);
std::unexpected<Error> rewritten_meanwhile(std::string_view path);
std::unexpected<Error> stopped_short(std::string_view path);

// Opening an object on S3 fetches this much of it.
constexpr Bytes kFirstRead = 256 * kKiB;

// Gives the `size` bytes at `offset`, which are within the object.
using Fetch = std::function<Result<std::string>(Bytes offset, Bytes size)>;

// Each request is slow, so this reads ahead and keeps the last few stretches. `start` is what was already fetched.
std::unique_ptr<ObjectReader> make_remote_reader(const ObjectInfo& object, Fetch fetch, std::string start = {});

// Gives the first object whose path starts with `prefix`, if there is one.
using ListFirst = std::function<Result<std::optional<ObjectInfo>>(const std::string& prefix)>;

// A store refuses to say that an object is missing to those who could not read it. So rights for `logs/trail/*` alone
// get a refusal for the folder `logs/trail`. This passes `answer` on, unless it is such a refusal and a listing can
// tell.
Result<std::optional<ObjectInfo>> or_by_listing(Result<std::optional<ObjectInfo>> answer, const std::string& path,
                                                const ListFirst& list_first);

// Object stores have no folders to stay out of, so `wanted` is asked about each step from `folder` to `path`.
bool is_listed(std::string_view folder, std::string_view path, const Store::Filter& wanted);

}  // namespace freshet::storage
