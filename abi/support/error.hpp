#pragma once

#include <stdexcept>
#include <string>

namespace epc {

/// A fault that the user can mend, with a message that names its cause.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// An Error in a document, at a path such as "Step.Batch.MaxRows".
class ErrorAt : public Error {
public:
    ErrorAt(const std::string& path, const std::string& cause)
        : Error(path.empty() ? cause : path + ": " + cause), path(path) {}
    std::string path;
};

/// An Error in a text, at a byte offset. The catcher knows what the text is, and so how to name the place.
class SyntaxError : public Error {
public:
    SyntaxError(size_t offset, const std::string& cause) : Error(cause), offset(offset) {}
    size_t offset;
};

}  // namespace epc
