// Values as the JSON that tables keep. Every later release must be able to read it; docs/formats.md describes it.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace freshet {

// Both are defined for each type that a STORED_TYPE line in stored.cc names.
template <class T>
std::string to_stored(const T& value);
// Refuses a value that requires a feature which this release does not have (see features.h), or that has a member
// which this release would drop.
template <class T>
Result<T> from_stored(std::string_view stored);

}  // namespace freshet
