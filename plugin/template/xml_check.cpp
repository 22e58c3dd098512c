// Poco's SAXParser hands expat 4 kB at a time, which takes quadratic time over one long attribute or comment.
#include "template/xml_check.hpp"

#include <expat.h>

#include <climits>
#include <memory>

#include "support/text.hpp"

namespace epc::templates {
namespace {

class Check {
public:
    explicit Check(size_t maxDepth) : maxDepth_(maxDepth) {
        if (parser_ == nullptr) {
            throw std::bad_alloc();
        }
        XML_SetUserData(parser_.get(), this);
        XML_SetElementHandler(parser_.get(), onStart, onEnd);
        XML_SetStartDoctypeDeclHandler(parser_.get(), onDoctype);
    }

    void run(std::string_view text) {
        if (XML_Parse(parser_.get(), text.data(), static_cast<int>(text.size()), XML_TRUE) == XML_STATUS_OK) {
            return;
        }
        if (const XML_Error error = XML_GetErrorCode(parser_.get()); error != XML_ERROR_ABORTED) {
            throw SyntaxError(offset(), XML_ErrorString(error));
        }
        if (tooDeep_) {
            throw SyntaxError(stoppedAt_, concat("the nesting is deeper than the limit of ", maxDepth_, " (MaxDepth)"));
        }
        throw SyntaxError(text.rfind("<!DOCTYPE", stoppedAt_), "a DOCTYPE isn't allowed");
    }

private:
    static void onStart(void* self, const char* /*name*/, const char** /*attributes*/) {
        auto& check = *static_cast<Check*>(self);
        if (++check.depth_ > check.maxDepth_) {
            check.tooDeep_ = true;
            check.stop();
        }
    }
    static void onEnd(void* self, const char* /*name*/) { --static_cast<Check*>(self)->depth_; }
    static void onDoctype(void* self, const char* /*name*/, const char* /*system*/, const char* /*id*/,
                          int /*subset*/) {
        static_cast<Check*>(self)->stop();
    }

    void stop() {
        stoppedAt_ = offset();
        XML_StopParser(parser_.get(), XML_FALSE);
    }

    size_t offset() const {
        return static_cast<size_t>(std::max<XML_Index>(XML_GetCurrentByteIndex(parser_.get()), 0));
    }

    std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_{XML_ParserCreate("UTF-8"), XML_ParserFree};
    size_t maxDepth_;
    size_t depth_ = 0;
    size_t stoppedAt_ = 0;
    bool tooDeep_ = false;
};

}  // namespace

void checkXml(std::string_view utf8, size_t maxDepth) {
    if (utf8.size() > INT_MAX) {
        throw SyntaxError(INT_MAX, "the XML is larger than the limit of 2 GiB");
    }
    // Whatever encoding expat is told, it takes text that starts with these bytes for UTF-16.
    if (const size_t at = utf8.substr(0, 2).find_first_of({"\0\xFE\xFF", 3}); at != std::string_view::npos) {
        throw SyntaxError(at, XML_ErrorString(XML_ERROR_INVALID_TOKEN));
    }
    Check(maxDepth).run(utf8);
}

}  // namespace epc::templates
