// The world's objects and pointers, as a store and under the real catalog code.
#pragma once

#include <type_traits>
#include "lake/lake.h"
#include "world.h"

namespace freshet::simulation {

std::unique_ptr<storage::Store> make_store(Caller& caller);
std::unique_ptr<table::Catalog> make_catalog(Caller& caller, storage::Store& store);

struct SimulatedLake {
  SimulatedLake(World& world, Caller::Role role) : caller(world, role) {}

  Caller caller;
  std::unique_ptr<storage::Store> store = make_store(caller);
  std::unique_ptr<table::Catalog> catalog = make_catalog(caller, *store);
  lake::Lake lake{"/lake", *store, *catalog, caller};
};

// The value of a call that can fail only if a table is broken. A failure throws, which the simulation reports.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

// The entries of world.objects at any depth below `folder`. '0' is the character after '/'.
inline auto objects_under(const World& world, const std::string& folder) {
  return std::ranges::subrange(world.objects.lower_bound(folder + "/"), world.objects.lower_bound(folder + "0"));
}

}  // namespace freshet::simulation
