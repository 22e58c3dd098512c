#include <set>
#include <utility>

#include "flow/errand.hpp"
#include "support/digest.hpp"

namespace epc::flow {
namespace {

/// Turns the errand's call into the request for each next page.
class Pager {
public:
    explicit Pager(Errand& errand) : errand_(errand), settings_(*errand.plan.step.paging), plan_(*errand.plan.paging) {
        named_.set("next", "null");
        errand.scope.named = &named_;
        if (!settings_.nextUrl.empty()) {
            seen_.insert(Sha256().add(errand.call.url.str()).finish());
        }
    }

    /// Reads the answer to this page. Returns whether there is another. Throws Error.
    bool turnPage(int64_t page) {
        Answer& answer = errand_.answer;
        if (page == settings_.maxPages || (plan_.whileCondition && !plan_.whileCondition->test(answer))) {
            return false;
        }
        const json::Document next(plan_.next ? plan_.next->evaluate(answer)
                                             : json::quote(answer.response.nextLink().value_or("")));
        if (next->isNull() || next->raw == "\"\"") {
            return false;
        }
        if (!settings_.maxPages) {
            refuseStandstill();
        }
        settings_.next.empty() ? goToUrl(*next) : goToCursor(*next);
        return true;
    }

private:
    void goToUrl(const json::Value& link) {
        if (!link.isString()) {
            throw Error(concat("NextUrl must give text, not ", describe(link.type)));
        }
        step::Call& call = errand_.call;
        http::Url next = errand_.answer.redirectedTo.value_or(call.url).resolve(link.text());
        if (call.url.origin.secure && !next.origin.secure) {
            throw Error("the next page's URL leads from https to http");
        }
        refuseRepeat(next.str());
        call.url = std::move(next);
        call.method = http::Method::get;
        call.hasBody = false;
    }

    void goToCursor(const json::Value& cursor) {
        refuseRepeat(cursor.text());
        named_.set("next", cursor.raw);
        const step::RequestTemplate& request = errand_.plan.request;
        if (request.readsNamed) {
            request.render(errand_.scope, errand_.call, errand_.context.tempDirectory());
        }
        if (!settings_.param.empty()) {
            errand_.call.url.removeParameter(settings_.param);
            errand_.call.url.addParameter(settings_.param, cursor.text());
        }
    }

    /// A cursor that we count up never repeats, even if the server ignores it. A few equal pages can be empty ones.
    void refuseStandstill() {
        constexpr int mostEqualPages = 10;
        Sha256 hash;
        errand_.answer.response.body.forEachPiece([&](std::string_view piece) { hash.add(piece); });
        const Sha256::Digest body = hash.finish();
        equalPages_ = body == std::exchange(latestBody_, body) ? equalPages_ + 1 : 1;
        if (equalPages_ == mostEqualPages) {
            throw Error(
                concat("the last ", mostEqualPages,
                       " pages are the same, as if the server ignored the cursor; if they should be, set MaxPages"));
        }
    }

    void refuseRepeat(std::string_view page) {
        if (!seen_.insert(Sha256().add(page).finish()).second) {
            throw Error(concat("the next page, ", excerpt(errand_.answer.mask(page), 200),
                               ", has been seen already; While can say when paging ends"));
        }
    }

    Errand& errand_;
    const step::Paging& settings_;
    const step::PagingPlan& plan_;
    templates::Values named_;
    std::set<Sha256::Digest> seen_;
    Sha256::Digest latestBody_{};
    int equalPages_ = 0;
};

}  // namespace

io::Task<Verdict> followPages(Errand& errand) {
    Pager pager(errand);
    CallRules rules = errand.rules();
    std::string pageKey;
    for (int64_t page = 1;; ++page) {
        errand.answer.count = page;
        Verdict verdict = co_await send(errand.context, errand.fiber, errand.call, rules, errand.answer);
        if (verdict) {
            // Earlier pages are out, so the row can't count as not sent.
            verdict->outcome = page > 1 && verdict->outcome == Outcome::notSent ? Outcome::rejected : verdict->outcome;
            verdict->message.insert(0, concat("page ", page, ": "));
            co_return verdict;
        }
        bool more = false;
        try {
            more = errand.answer.response.isSuccess() && pager.turnPage(page);
        } catch (const Error& error) {
            verdict = Failure{Failure::Kind::functional, Outcome::rejected,
                              errand.answer.mask(concat("Paging, after page ", page, ": ", error.what()))};
        }
        errand.deliver(static_cast<uint64_t>(page));
        if (!more) {
            co_return verdict;
        }
        errand.progress.outputGrew();
        pageKey = concat(errand.key, "-p", page + 1);
        rules.key = pageKey;
        rules.startsWork = false;
    }
}

}  // namespace epc::flow
