#include "agent/responder.hpp"

#include "agent/environment.hpp"
#include "agent/script.hpp"

namespace epc::sim {

void Responder::ask(const host::Event& event) {
    try {
        const json::Document question(event.bytes(), SIZE_MAX);
        const std::string kind = question["Kind"].text();
        if (kind == "secret") {
            connector_.answer(event.id, resolveSecret(question["Name"].text(), agent_.folder));
        } else if (kind == "script") {
            startScript(event.id, *question);
        } else {
            throw Error(concat("this host has no ", kind));
        }
    } catch (const Error& error) {
        connector_.decline(event.id, error.what());
    }
}

void Responder::startScript(uint64_t id, const json::Value& question) {
    const std::string name = question["Name"].text();
    const json::Value* command = agent_.scripts->find(name);
    if (command == nullptr) {
        std::vector<std::string_view> names;
        for (const json::Value& known : *agent_.scripts) {
            names.push_back(known.key);
        }
        throw Error("it isn't among the agent file's Scripts" + suggestion(name, names));
    }
    Script script{
        {}, agent_.folder, std::string(question["Input"].raw), toNumber<double>(question["Timeout"].raw).value_or(0)};
    for (const json::Value& word : *command) {
        script.command.push_back(word.text());
    }
    scripts_.emplace_back(id, std::async(std::launch::async, &Script::run, std::move(script), stop_.get_token()));
}

void Responder::deliver() {
    scripts_.remove_if([&](auto& script) {
        auto& [id, result] = script;
        if (result.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
            return false;
        }
        try {
            connector_.answer(id, result.get());
        } catch (const std::runtime_error& error) {
            connector_.decline(id, error.what());
        }
        return true;
    });
}

}  // namespace epc::sim
