#pragma once

#include <deque>

#include "flow/events/outbox.hpp"
#include "flow/load/intake.hpp"
#include "flow/spare_texts.hpp"
#include "step/configuration.hpp"
#include "template/body.hpp"

namespace epc::flow {

class Answer;
struct Work;

/// What one run uses and leaves to the next. Only the memory matters: a host may start a run for each row.
struct Workbench {
    explicit Workbench(std::string_view tempDirectory);
    ~Workbench();

    step::RunOptionsReader runOptions;
    Intake intake;
    rows::Row row;
    rows::Row firstRow;
    /// For the session's current plan.
    std::optional<templates::BodyWriter> body;
    /// Empty between runs.
    std::deque<std::unique_ptr<Work>> queue;
    std::vector<std::unique_ptr<Work>> spareWork;
    std::unique_ptr<Answer> spareAnswer;
    SpareTexts spareOutput;
    Outbox outbox;
};

}  // namespace epc::flow
