#pragma once

#include "platform/database.hpp"
#include "platform/http.hpp"
#include "support/instant.hpp"

namespace epc::sim::platform {

struct RecordBody {
    std::string bytes;
    /// Otherwise it is text, and is listed as a JSON string.
    bool isJson = true;
};

/// The records of all storing endpoints. Those that act on one record return false if there is none.
class RecordStore {
public:
    explicit RecordStore(Database& database) : database_(database) {}

    /// Returns the record's ID. With an idempotency key, a body that is there under that key isn't stored again.
    std::string add(const std::string& endpoint, const RecordBody& body, std::string_view key);
    bool replace(const EndpointTarget& target, const RecordBody& body);
    bool remove(const EndpointTarget& target);

    /// Writes {"ID","Created","Data"}.
    bool writeOne(const EndpointTarget& target, BodyBuffer& out);
    /// Writes an array of those, oldest first.
    void writeList(const std::string& endpoint, Instant since, int64_t limit, BodyBuffer& out);

private:
    std::string saveIfLarge(const RecordBody& body);
    bool change(const EndpointTarget& target, const std::string& newFile, const std::function<void(Sqlite&)>& work);

    Database& database_;
};

}  // namespace epc::sim::platform
