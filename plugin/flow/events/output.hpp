#pragma once

#include <string>
#include <vector>

#include "support/spool.hpp"

namespace epc::flow {

/// Output rows on their way to the host, in flat memory. A large body stays in its spool, and is encoded as it leaves.
class Output {
public:
    enum class Form {
        plain,
        base64,
        /// The inside of a JSON string.
        escaped,
        /// A CONTENT event.
        content,
    };

    struct Piece {
        Form form;
        Spool bytes;
        uint64_t page = 0;
    };

    explicit Output(std::string_view tempDirectory) : tempDirectory_(tempDirectory) {}

    /// Leaves `bytes` empty.
    void add(Spool& bytes, Form form, uint64_t page = 0);
    /// Leaves `later` empty.
    void add(Output& later);
    /// Moves a long `text` out of memory. Call it now and then.
    void spill();
    void clear();

    std::string_view tempDirectory() const { return tempDirectory_; }
    uint64_t size() const;
    /// Everything, encoded.
    std::string str() const;

    static void encode(std::string& out, std::string_view bytes, Form form);

    std::vector<Piece> pieces;
    /// Follows the pieces. Append to it.
    std::string text;
    /// The longest that spill() leaves it.
    size_t allowance = Spool::memoryLimit;

private:
    void moveTextToPieces();

    std::string_view tempDirectory_;
};

}  // namespace epc::flow
