#pragma once

// Boost 1.74's awaitable.hpp needs this first.
#include <utility>

#include <boost/asio/awaitable.hpp>

namespace epc::io {

/// A coroutine. g++ 12 frees a temporary twice if a braced list or a lambda stands inside a co_await, or a co_await
/// inside `?:`. Name such values first; CI refuses those forms.
template <class Result = void>
using Task = boost::asio::awaitable<Result>;

}  // namespace epc::io
