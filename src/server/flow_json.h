#pragma once

#include "monitor/diagnosis.h"

namespace freshet {

// As `freshet status` and the API give it.
Json flow_json(const Facts& facts, const FlowFacts& flow, const Diagnosis& why);

}  // namespace freshet
