#include "job/feeder.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

namespace epc::sim {

struct Feeder::Shared {
    static constexpr size_t mostWaiting = 4;

    void readAll() {
        for (bool more = true; more;) {
            Chunk chunk;
            std::exception_ptr problem;
            try {
                more = source->read(chunk);
            } catch (...) {
                problem = std::current_exception();
                more = false;
            }
            std::unique_lock lock(mutex);
            if (more) {
                waiting.push_back(std::move(chunk));
            }
            fault = problem;
            ended = !more;
            changed.notify_all();
            changed.wait(lock, [&] { return waiting.size() < mostWaiting || abandoned; });
            more = more && !abandoned;
        }
    }

    std::unique_ptr<RowSource> source;
    std::mutex mutex;
    std::condition_variable changed;
    std::deque<Chunk> waiting;
    std::exception_ptr fault;
    bool ended = false;
    bool abandoned = false;
};

Feeder::Feeder(std::unique_ptr<RowSource> source)
    : shared_(std::make_shared<Shared>()), isPipe_(!source->file.isRegular()) {
    shared_->source = std::move(source);
    if (isPipe_) {
        // Never joined: it may be stuck in a read for as long as the writer likes.
        std::thread([shared = shared_] { shared->readAll(); }).detach();
    }
}

Feeder::~Feeder() {
    const std::lock_guard lock(shared_->mutex);
    shared_->abandoned = true;
    shared_->changed.notify_all();
}

Feeder::Result Feeder::receive(Chunk& chunk) {
    if (!isPipe_) {
        return shared_->source->read(chunk) ? Result::rows : Result::ended;
    }
    std::unique_lock lock(shared_->mutex);
    shared_->changed.wait_for(lock, std::chrono::milliseconds(1),
                              [&] { return !shared_->waiting.empty() || shared_->ended; });
    if (!shared_->waiting.empty()) {
        chunk = std::move(shared_->waiting.front());
        shared_->waiting.pop_front();
        shared_->changed.notify_all();
        return Result::rows;
    }
    if (shared_->fault) {
        std::rethrow_exception(shared_->fault);
    }
    return shared_->ended ? Result::ended : Result::notYet;
}

Feeder::Result Feeder::take(Chunk& chunk) {
    if (putBack_) {
        chunk = *std::exchange(putBack_, std::nullopt);
        return Result::rows;
    }
    try {
        const Result result = ended_ ? Result::ended : receive(chunk);
        ended_ = result == Result::ended;
        rowsRead_ += result == Result::rows ? chunk.count : 0;
        return result;
    } catch (const std::runtime_error& error) {
        fault_ = error.what();
        ended_ = true;
        chunk = {{"\"\"\n", 1, fault_}, 0, "", true};
        return Result::rows;
    }
}

uint64_t Feeder::pass(uint64_t rows, const Viewer& see) {
    uint64_t left = rows;
    for (Chunk chunk; left > 0 && take(chunk) == Result::rows;) {
        const uint64_t count = std::min(chunk.count, left);
        left -= count;
        if (count == chunk.count) {
            see(chunk.lines, count);
        } else {
            see(chunk.takeFirst(count), count);
            putBack(std::exchange(chunk, {}));
        }
    }
    return rows - left;
}

void Feeder::skip(uint64_t rows, uint64_t bytes) {
    if (rows > 0 && shared_->source->seek(bytes)) {
        rowsRead_ = rows;
    } else {
        pass(rows, [](std::string_view, uint64_t) {});
    }
}

void Feeder::putBack(Chunk chunk) {
    if (chunk.count > 0) {
        putBack_ = std::move(chunk);
    }
}

const File& Feeder::file() const {
    return shared_->source->file;
}

uint64_t Feeder::unknownLeftOut() const {
    return ended_ ? shared_->source->unknownLeftOut : 0;
}

std::optional<double> Feeder::expectedRows() const {
    const uint64_t position = isPipe_ ? 0 : file().position();
    if (ended_) {
        return rowsRead_;
    }
    if (position == 0) {
        return std::nullopt;
    }
    return static_cast<double>(rowsRead_) * static_cast<double>(file().size()) / static_cast<double>(position);
}

}  // namespace epc::sim
