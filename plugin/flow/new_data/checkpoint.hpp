#pragma once

#include "flow/new_data/timestamp.hpp"
#include "flow/new_data/window.hpp"
#include "support/json.hpp"

namespace epc::flow {

/// What getnewdata stores: a superset of the vendor's `{"LastRead":{"IDs","Received"}}`.
struct NewDataCheckpoint {
    /// Reads ours or the vendor's into a checkpoint whose `source` and `binding` are set. Throws ErrorAt.
    void read(const json::Value& stored);
    std::string write() const;

    /// For the user: the URL, without its query.
    std::string source;
    /// A hash of the URL, query and record paths.
    std::string binding;
    Window window;
    Notation notation;
};

}  // namespace epc::flow
