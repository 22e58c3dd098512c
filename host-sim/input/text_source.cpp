#include "input/text_source.hpp"

#include <algorithm>
#include <system_error>

namespace epc::sim {
namespace {

constexpr size_t readSize = 64 << 10;
constexpr size_t bomSize = 3;

}  // namespace

bool startsWithUtf16Bom(std::string_view bytes) {
    return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

TextSource::TextSource(File file, InputOptions options)
    : file_(std::move(file)), options_(std::move(options)), bytes_(readSize), start_(options_.tempDirectory) {
    rewind();
}

size_t TextSource::lineEnd(size_t offset) {
    // In windows, so that a file with one kind of line break isn't searched to its end for the other.
    constexpr size_t windowSize = 512;
    while (has(offset)) {
        const std::string_view window = text().substr(offset, windowSize);
        std::string_view line = window.substr(0, window.find('\n'));
        line = sawCr_ ? line.substr(0, line.find('\r')) : line;
        offset += line.size();
        if (line.size() < window.size()) {
            break;
        }
    }
    return offset;
}

void TextSource::rewind() {
    buffer_.clear();
    taken_ = counted_ = utf8End_ = replayed_ = 0;
    line_ = 1;
    afterCr_ = false;
    if (has(0) && text().front() == '\xEF' && has(bomSize - 1)) {
        take(text().size() - withoutBom(text()).size());
    }
}

void TextSource::prepareToWait() const {
    if (!mayWait_) {
        throw WouldWait();
    }
}

uint64_t TextSource::line() {
    const std::string_view passed = std::string_view(buffer_).substr(counted_, taken_ - counted_);
    for (size_t at = 0; (at = passed.find('\r', at)) != std::string_view::npos; ++at) {
        ++line_;
    }
    for (size_t at = 0; (at = passed.find('\n', at)) != std::string_view::npos; ++at) {
        line_ += (at == 0 ? afterCr_ : passed[at - 1] == '\r') ? 0 : 1;
    }
    afterCr_ = passed.empty() ? afterCr_ : passed.back() == '\r';
    counted_ = taken_;
    return line_;
}

bool TextSource::hasExtension(std::initializer_list<std::string_view> extensions) const {
    const std::string name = toLower(file_.name());
    return std::any_of(extensions.begin(), extensions.end(), [&](auto each) { return name.ends_with(each); });
}

void TextSource::checkRowSize(size_t size, size_t allowance) {
    if (size > allowance && size - allowance > options_.maxRowBytes) {
        fail(concat("a row is longer than the limit of ", options_.maxRowBytes,
                    " bytes (MaxRowBytes), or a quote or bracket isn't closed"));
    }
}

void TextSource::failAt(uint64_t line, const std::string& cause) const {
    throw Error(concat(file_.name(), ", line ", line, ": ", cause));
}

bool TextSource::readUpTo(size_t offset) {
    prepareToWait();
    line();
    buffer_.erase(0, taken_);
    taken_ = counted_ = utf8End_ = 0;
    try {
        while (offset >= buffer_.size()) {
            checkRowSize(buffer_.size(), readSize);
            if (!readMore()) {
                return false;
            }
        }
    } catch (const std::system_error& error) {
        throw Error(error.what());
    }
    return true;
}

bool TextSource::readMore() {
    if (replayed_ < start_.size()) {
        const std::string_view piece = start_.read(replayed_, readSize, decoded_);
        replayed_ += piece.size();
        add(piece);
        return true;
    }
    if (!decodingFault_.empty()) {
        fail(decodingFault_ + "; name the file's encoding with --encoding");
    }
    if (ended_) {
        return false;
    }
    const std::string_view piece = readText();
    add(piece);
    if (keepsStart_) {
        start_.append(piece);
        replayed_ = start_.size();
    }
    return true;
}

void TextSource::add(std::string_view piece) {
    buffer_ += piece;
    sawCr_ = sawCr_ || piece.find('\r') != std::string_view::npos;
    // A longer buffer holds one long row, which would be checked again with each piece.
    if (buffer_.size() <= 2 * readSize) {
        const auto lastAscii = std::find_if(buffer_.rbegin(), buffer_.rend(), isAscii);
        const std::string_view whole(buffer_.begin(), lastAscii.base());
        utf8End_ = isUtf8(whole) ? whole.size() : 0;
    }
}

std::string_view TextSource::readText() {
    const std::string_view bytes = readBytes();
    if (!begun_) {
        begun_ = true;
        chooseDecoder(bytes);
    }
    if (!decoder_) {
        return bytes;
    }
    decoded_.clear();
    try {
        decoder_->decode(bytes, decoded_);
        if (ended_) {
            decoder_->finish(decoded_);
        }
    } catch (const Error& error) {
        decodingFault_ = error.what();  // the text before the bad byte comes first
    }
    return decoded_;
}

std::string_view TextSource::readBytes() {
    size_t size = 0;
    do {
        const size_t count = file_.readSome(bytes_.data() + size, bytes_.size() - size);
        ended_ = count == 0;
        size += count;
    } while (!begun_ && !ended_ && size < bomSize);
    return {bytes_.data(), size};
}

void TextSource::chooseDecoder(std::string_view firstBytes) {
    const std::string& encoding = options_.encoding;
    if (encoding.empty() && startsWithUtf16Bom(firstBytes)) {
        decoder_.emplace("utf-16");
    } else if (!encoding.empty() && !namesUtf8(encoding)) {
        try {
            decoder_.emplace(encoding);
        } catch (const Error& error) {
            throw ErrorAt("--encoding", error.what());
        }
        if (withoutBom(firstBytes) != firstBytes) {
            fail(concat("the file starts with UTF-8's byte order mark, but --encoding says ", excerpt(encoding)));
        }
    }
}

}  // namespace epc::sim
