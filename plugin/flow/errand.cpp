#include "flow/errand.hpp"

namespace epc::flow {
namespace {

io::Task<Verdict> callOnce(Errand& errand) {
    const CallRules rules = errand.rules();
    if (errand.context.options.dryRun) {
        writeRehearsal(errand.context, errand.call, rules, errand.rows, errand.output);
        co_return std::nullopt;
    }
    Verdict verdict = co_await send(errand.context, errand.fiber, errand.call, rules, errand.answer);
    if (!verdict) {
        errand.deliver();
    }
    co_return verdict;
}

}  // namespace

CallRules Errand::rules() const {
    CallRules rules = context.rulesFor(plan);
    rules.key = key;
    rules.row = rows.row;
    rules.doubtful = doubtful;
    rules.startsWork = !isTask;
    return rules;
}

void Errand::deliver(uint64_t page) {
    writeOutput(context, plan, answer, {rows.row, rows.count, page}, context.options.rawContent && !isTask, output);
}

io::Task<Verdict> perform(Errand& errand) {
    errand.answer.placeholders = &errand.scope;
    errand.answer.count = 1;
    if (errand.plan.step.workflow) {
        return runWorkflow(errand);
    }
    if (errand.context.options.dryRun) {
        return callOnce(errand);
    }
    return errand.plan.polling ? awaitJob(errand) : errand.plan.paging ? followPages(errand) : callOnce(errand);
}

}  // namespace epc::flow
