// Answers as output rows, in the vendor's schema "Rest API Output 2.1.0".
#pragma once

#include "flow/context.hpp"

namespace epc::flow {

/// Which call an answer belongs to.
struct CallInfo {
    uint64_t row = 1;
    uint64_t count = 1;
    uint64_t page = 1;
};

/// Writes the row, or with Emit records the records. A body that isn't what the step asks for is kept as Base64, and
/// logged. With `rawContent`, the body is a CONTENT event instead. The answer's body is gone afterwards.
void writeOutput(Context& context, const step::CallPlan& plan, Answer& answer, const CallInfo& call, bool rawContent,
                 Output& out);

/// A workflow's row, which has no one response behind it.
void writeWorkflowRow(const step::Step& step, std::string_view outputs, const CallInfo& call, Output& out);

/// The row for a reject: masked, and with no more than the start of a long body.
std::string rejectedResponse(Context& context, Answer& answer);

/// The row of a dry run. The call's body is gone afterwards.
void writeRehearsal(const Context& context, step::Call& call, const CallRules& rules, const CallInfo& info,
                    Output& out);

}  // namespace epc::flow
