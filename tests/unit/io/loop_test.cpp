#include <sys/socket.h>

#include <catch2/catch.hpp>
#include <thread>

#include "io/poller.hpp"

using namespace epc;
using namespace epc::io;

namespace {

struct SocketPair {
    SocketPair() {
        int ends[2];
        REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
        near = File::adopt(ends[0], "a socket");
        far = File::adopt(ends[1], "a socket");
    }

    File near;
    File far;
};

/// Whether a fiber that waits for the descriptor is woken at once.
bool isWoken(Loop& loop, Readiness& readiness, Readiness::Direction direction) {
    bool woken = false;
    loop.spawn([&](Fiber& fiber) -> Task<> {
        readiness.notify(fiber, direction);
        co_await fiber.park();
        woken = true;
    });
    loop.turn(0);
    loop.turn(0);
    readiness.release();
    loop.abortAll();
    return woken;
}

}  // namespace

TEST_CASE("a descriptor wakes its fiber for as long as it is ready, whenever it became so") {
    Loop loop;
    SocketPair sockets;
    Readiness readiness(loop, sockets.near.descriptor());
    CHECK_FALSE(isWoken(loop, readiness, Readiness::read));
    CHECK(isWoken(loop, readiness, Readiness::write));

    sockets.far.write("ab");
    loop.turn(0);  // the kernel's one report comes while nobody waits
    CHECK(isWoken(loop, readiness, Readiness::read));
    char byte = 0;
    sockets.near.readSome(&byte, 1);
    CHECK(isWoken(loop, readiness, Readiness::read));
    sockets.near.readSome(&byte, 1);
    CHECK_FALSE(isWoken(loop, readiness, Readiness::read));

    readiness.noteExhausted(Readiness::read);
    sockets.far = {};
    CHECK(isWoken(loop, readiness, Readiness::read));
}

TEST_CASE("a function posted from another thread ends a long wait, and is dropped once the loop is gone") {
    int calls = 0;
    Loop::Poster post;
    {
        Loop loop;
        post = loop.poster();
        const std::jthread poster([&] { post([&] { ++calls; }); });
        loop.turn(3600);
        CHECK(calls == 1);
    }
    post([&] { ++calls; });
    CHECK(calls == 1);
}

TEST_CASE("a new body inherits neither the interruption nor the exception of the one before") {
    Loop loop;
    loop.spawn([](Fiber& fiber) -> Task<> {
        fiber.grace = 5;
        co_await fiber.park();
        throw std::runtime_error(fiber.interrupted ? "interrupted" : "woken");
    });
    loop.turn(0);
    loop.interrupt(5);
    CHECK_THROWS_WITH(loop.turn(0), "interrupted");

    bool isFresh = false;
    loop.spawn([&](Fiber& fiber) -> Task<> {
        isFresh = !fiber.interrupted && fiber.grace == Fiber::usualGrace;
        co_return;
    });
    loop.turn(0);
    CHECK(isFresh);
}
