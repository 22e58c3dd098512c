// Finds where JSON values start and end in a stream, without checking what is inside them.
#pragma once

#include <optional>
#include <string>

#include "input/text_source.hpp"

namespace epc::sim {

/// Takes white space; false if the file ends there.
bool skipSpace(TextSource& source);

/// Takes white space, and returns the character after it. Throws Error at the file's end.
char nextToken(TextSource& source);

/// The length of the value that the text starts with. Throws Error if there is none, or it is cut off.
size_t valueLength(TextSource& source);

/// Steps through an array or object, whose opening bracket is the next token.
class Items {
public:
    explicit Items(TextSource& source);

    /// Goes to the start of the next item; false once the closing bracket has been taken.
    bool find();
    /// The caller has taken the item.
    void taken() { state_ = State::afterItem; }
    /// In an object: goes to the next member's value, which the caller takes, and returns its key.
    std::optional<std::string> nextKey();

private:
    enum class State { opened, atItem, afterItem, closed };

    TextSource& source_;
    char closer_;
    State state_ = State::opened;
};

}  // namespace epc::sim
