#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

#include "platform/sqlite.hpp"
#include "support/file.hpp"

namespace epc::sim::platform {

/// The platform's folder and the database in it, shared by all threads, and with other processes.
class Database {
public:
    /// Creates what is missing. Throws Error, for a newer format too.
    explicit Database(const std::string& directory);

    const std::string& identity() const { return identity_; }
    /// The path of a file in the folder.
    std::string pathOf(std::string_view name) const;
    /// Creates a file in a subfolder, and that subfolder if need be.
    File createFile(std::string_view name) const;
    void removeFile(std::string_view name) const;

    template <class Work>
    auto read(Work work) {
        const std::lock_guard lock(connectionMutex_);
        return work(connection_);
    }

    /// Returns once the work is committed. Work that arrives together shares a transaction, and fails together.
    void write(const std::function<void(Sqlite&)>& work);

private:
    struct Write {
        const std::function<void(Sqlite&)>& work;
        std::exception_ptr failure;
        bool done = false;
        std::condition_variable woken;
    };

    void prepareFormat();
    std::exception_ptr commit(const std::vector<Write*>& group);

    std::string directory_;
    std::mutex connectionMutex_;
    Sqlite connection_;
    std::string identity_;

    std::mutex queueMutex_;
    std::vector<Write*> queue_;
    bool committing_ = false;
};

}  // namespace epc::sim::platform
