// pugixml can't be stopped in mid-query, so a query's work is bounded beforehand from the document's shape.
#include <cstring>
#include <pugixml.hpp>
#include <unordered_map>

#include "expression/xpath_syntax.hpp"

namespace epc::expression::xpath {
namespace {

using Axis = Step::Axis;
using Kind = Term::Kind;
using std::max;
using std::min;

/// A node counts one, and so do 16 bytes of text.
double weightOf(size_t bytes) {
    return 1 + static_cast<double>(bytes) / 16;
}

/// How many nodes of some name there are, and the most that any of them has of each other thing.
struct Shape {
    double count = 0;
    double namesakes = 0;  ///< under one parent; 0 marks a value that isn't a node
    double children = 0;
    double attributes = 0;
    double weight = 0;  ///< with all that is below it

    void include(const Shape& other) {
        *this = {count + other.count, max(namesakes, other.namesakes), max(children, other.children),
                 max(attributes, other.attributes), max(weight, other.weight)};
    }
};

class Census {
public:
    explicit Census(pugi::xml_node document) {
        root = visit(document, 1);
        all.include(root);
        all.namesakes = all.children + all.attributes;
    }

    Shape named(std::string_view name) const {
        const auto found = byName_.find(name);
        return name.empty() ? all : found != byName_.end() ? found->second.shape : Shape{};
    }

    Shape root;
    Shape all;
    double depth = 0;

private:
    struct Tally {
        Shape shape;
        /// The parent that was counted last, and how many of this name it has.
        pugi::xml_node parent;
        double namesakes = 0;
    };

    Shape visit(pugi::xml_node node, size_t level) {
        depth = max(depth, static_cast<double>(level + 1));
        Shape shape{.count = 1, .namesakes = 1, .weight = weightOf(std::strlen(node.value()))};
        const auto note = [&](const char* name, const Shape& member) {
            byName_[localName(name)].shape.include(member);
            all.include(member);
            shape.weight += member.weight;
        };
        for (const pugi::xml_attribute attribute : node.attributes()) {
            note(attribute.name(), {.count = 1, .weight = weightOf(std::strlen(attribute.value()))});
            countNamesake(attribute.name(), node);
            ++shape.attributes;
        }
        for (const pugi::xml_node child : node) {
            countNamesake(child.name(), node);
            ++shape.children;
        }
        for (const pugi::xml_node child : node) {
            note(child.name(), visit(child, level + 1));
        }
        return shape;
    }

    void countNamesake(const char* name, pugi::xml_node parent) {
        Tally& tally = byName_[localName(name)];
        tally.namesakes = tally.parent == parent ? tally.namesakes + 1 : 1;
        tally.parent = parent;
        tally.shape.include({.namesakes = tally.namesakes});
    }

    std::unordered_map<std::string_view, Tally> byName_;
};

/// Upper bounds on what a term gives, over all the times that it runs.
struct Flow {
    double runs = 1;
    double nodes = 1;
    double nodesPerRun = 1;
    /// How often one node can be among them.
    double repeats = 1;
    Shape shape;
};

class Estimate {
public:
    explicit Estimate(pugi::xml_node document) : census_(document) {}

    double of(const Term& term) {
        readText(run(term, {.shape = census_.root}));
        return cost_;
    }

private:
    Flow run(const Term& term, const Flow& context) {
        cost_ += context.runs;
        Flow flow = start(term, context);
        for (const Step& step : term.steps) {
            flow = take(step, flow);
        }
        return flow;
    }

    Flow start(const Term& term, const Flow& context) {
        switch (term.kind) {
            case Kind::context:
                return context;
            case Kind::root:
                return {context.runs, context.runs, 1, context.runs, census_.root};
            case Kind::literal:
                return scalar(context, context.runs * weightOf(term.text.size()));
            case Kind::call:
                return call(term, context);
            case Kind::merge:
                return merge(term, context);
            default:
                return operation(term, context);
        }
    }

    /// One value a run, whose texts together have that weight.
    static Flow scalar(const Flow& context, double weight) {
        return {context.runs, context.runs, 1, context.runs, {.count = 1, .weight = weight / max(context.runs, 1.0)}};
    }

    Flow call(const Term& term, const Flow& context) {
        const bool readsText = term.text != "count" && term.text != "not" && !term.text.ends_with("name");
        const bool readsContext =
            term.text.starts_with("string") || term.text == "number" || term.text == "normalize-space";
        double weight = readsContext && term.operands.empty() ? readText(context) : context.runs;
        for (const Term& operand : term.operands) {
            const Flow argument = run(operand, context);
            // translate() looks each character of its first argument up in its second.
            if (term.text == "translate" && &operand == &term.operands[1]) {
                cost_ += weight * argument.shape.weight;
            }
            weight += readsText ? readText(argument) : 0;
        }
        // These two search the attributes of each ancestor.
        if (term.text == "lang" || term.text == "namespace-uri") {
            cost_ += context.runs * census_.depth * census_.all.attributes;
        }
        return scalar(context, weight);
    }

    Flow merge(const Term& term, const Flow& context) {
        Flow merged{context.runs, 0, 0, 0};
        for (const Term& operand : term.operands) {
            const Flow part = run(operand, context);
            merged.nodes += part.nodes;
            merged.nodesPerRun += part.nodesPerRun;
            merged.repeats += part.repeats;
            const double namesakes = merged.shape.namesakes + part.shape.namesakes;
            merged.shape.include(part.shape);
            merged.shape.namesakes = namesakes;
            cost_ += merged.nodes;
        }
        return merged;
    }

    // Comparing two node sets compares each node of one with each of the other.
    Flow operation(const Term& term, const Flow& context) {
        Flow previous{0, 0, 0, 0};
        for (const Term& operand : term.operands) {
            const Flow flow = run(operand, context);
            cost_ += previous.nodesPerRun * readText(flow) + flow.nodesPerRun * textWeight(previous);
            previous = flow;
        }
        return scalar(context, context.runs);
    }

    struct Spread {
        /// How many nodes the axis visits from one node.
        double reach;
        /// From how many nodes it can come to the same one.
        double overlap;
    };

    Spread spreadOf(Axis axis, const Shape& from) const {
        switch (axis) {
            case Axis::self:
                return {1, 1};
            case Axis::child:
                return {from.children, 1};
            case Axis::attribute:
                return {from.attributes, 1};
            case Axis::parent:
                return {1, from.namesakes};
            case Axis::descendant:
                return {from.weight, census_.depth};
            case Axis::ancestor:
                return {census_.depth, from.count};
            case Axis::sibling:
                return {census_.all.children, from.namesakes};
            default:
                return {census_.all.count, from.count};
        }
    }

    Flow take(const Step& step, const Flow& from) {
        const auto [reach, overlap] = spreadOf(step.axis, from.shape);
        const Shape shape = step.axis == Axis::self ? from.shape : census_.named(step.name);
        const bool staysInFamily =
            step.axis == Axis::child || step.axis == Axis::attribute || step.axis == Axis::sibling;
        const double matches = min(reach, staysInFamily ? shape.namesakes : shape.count);
        const double repeats = min(from.nodes, from.repeats * overlap);
        const double nodes = min(from.nodes * matches, repeats * shape.count);
        cost_ += from.nodes + min(from.nodes * reach, repeats * census_.all.count);
        for (const Term& predicate : step.predicates) {
            run(predicate, {nodes, nodes, 1, repeats, shape});
        }
        // Within a run, a step's result holds each node once.
        const double nodesPerRun = min(from.nodesPerRun * matches, shape.count);
        return {from.runs, min(nodes, from.runs * nodesPerRun), nodesPerRun, min(repeats, from.runs), shape};
    }

    double textWeight(const Flow& flow) const {
        const double eachInFull = flow.nodes * flow.shape.weight;
        const bool isScalar = flow.shape.namesakes == 0;
        return isScalar ? eachInFull : min(eachInFull, flow.repeats * census_.depth * census_.root.weight);
    }

    double readText(const Flow& flow) {
        cost_ += textWeight(flow);
        return textWeight(flow);
    }

    Census census_;
    double cost_ = 0;
};

}  // namespace

double worstCost(const Term& term, pugi::xml_node document) {
    return Estimate(document).of(term);
}

}  // namespace epc::expression::xpath
