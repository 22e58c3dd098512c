// The array at a step's RecordsPath.
#pragma once

#include "flow/call/answer.hpp"
#include "flow/events/output.hpp"
#include "step/call_plan.hpp"

namespace epc::flow {

/// Null for an empty body. Throws Error.
const json::Value& recordsOf(const step::CallPlan& plan, Answer& answer);

void writeRecord(std::string_view record, Output& out);
/// Writes all of them, or throws Error and writes none.
void writeRecords(const step::CallPlan& plan, Answer& answer, Output& out);

}  // namespace epc::flow
