#include "input/row_reader.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <thread>

#include "support/json.hpp"
#include "support/text.hpp"

using namespace epc;
using namespace std::string_literals;
using Catch::Contains;
using Catch::StartsWith;
using sim::InputOptions;

namespace {

/// A pipe that gives each write to one read.
struct Channel {
    explicit Channel(const std::string& name = "in") {
        int ends[2];
        REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
        reader = File::duplicate(ends[0], name);
        writer = File::duplicate(ends[1], name);
        close(ends[0]);
        close(ends[1]);
    }
    File reader;
    File writer;
};

/// The rows; an unreadable one after "?" and its problem; a fault after "!".
std::string transcript(File file, const InputOptions& options = {}) {
    std::string out;
    try {
        const auto reader = sim::openRows(std::move(file), options);
        for (sim::Rows rows; reader->read(rows);) {
            REQUIRE(rows.count == static_cast<uint64_t>(std::count(rows.lines.begin(), rows.lines.end(), '\n')));
            REQUIRE(rows.lines.size() < 70'000);
            append(out, rows.problem.empty() ? "" : "?" + rows.problem + " ", rows.lines);
        }
    } catch (const Error& error) {
        append(out, '!', error.what());
    }
    return out;
}

std::string readInPieces(std::string_view text, size_t size, const std::string& name, const InputOptions& options) {
    Channel channel(name);
    const std::jthread writer([text, size, file = std::move(channel.writer)] {
        for (size_t at = 0; at < text.size(); at += size) {
            send(file.descriptor(), text.data() + at, std::min(size, text.size() - at), MSG_NOSIGNAL);
        }
        shutdown(file.descriptor(), SHUT_WR);
    });
    return transcript(std::move(channel.reader), options);
}

/// Also checks that it doesn't matter how the text is cut into reads.
std::string rowsOf(std::string_view text, const std::string& name = "in", const InputOptions& options = {}) {
    std::string whole = readInPieces(text, 50'000, name, options);
    CHECK(readInPieces(text, text.size() < 1000 ? 1 : 997, name, options) == whole);
    return whole;
}

std::string repeat(std::string_view text, size_t count) {
    std::string out;
    while (count-- > 0) {
        out += text;
    }
    return out;
}

constexpr std::string_view schemaMember = R"("Schema":{"Columns":[{"Name":"a","DataType":1}]})";

}  // namespace

TEST_CASE("every JSON layout gives the same rows") {
    const std::string rows = R"([{"a":1.50} , {"a":"]}\"\\"}])";
    for (const std::string& text : {
             "{\"a\":1.50}\n{\"a\":\"]}\\\"\\\\\"}"s,
             "\xEF\xBB\xBF\r\n{\"a\":1.50}\r\n \r\n\xEF\xBB\xBF{\"a\":\"]}\\\"\\\\\"}\r\n"s,
             "{\"a\":1.50}\r{\"a\":\"]}\\\"\\\\\"}\r"s,
             "{\n  \"a\": 1.50\n}{\r\n\"a\": \"]}\\\"\\\\\"\r\n}\n"s,
             "[\n  {\n    \"a\": 1.50\n  },\n  {\"a\":\"]}\\\"\\\\\"}\n]\n"s,
             rows,
             concat('{', schemaMember, ",\"Rows\":", rows, '}'),
             concat("{\n\"rows\" : ", rows, ",\n", schemaMember, ",\"Name\":\"t\"}\n"),
         }) {
        CAPTURE(text);
        CHECK(rowsOf(text) == "{\"a\":1.50}\n{\"a\":\"]}\\\"\\\\\"}\n");
    }
    CHECK(rowsOf(concat('{', schemaMember, ",\"Rows\":[[1],[2]]}")) == "[1]\n[2]\n");
    CHECK(rowsOf("[1,\"x\"]\n[2,\"y\"]\n") == "[1,\"x\"]\n[2,\"y\"]\n");
}

TEST_CASE("an empty file has no rows") {
    const std::string name = GENERATE("in", "in.json", "in.csv");
    for (const char* text : {"", "\n \r\n", "\xEF\xBB\xBF", "\xFF\xFE"}) {
        CHECK(rowsOf(text, name).empty());
    }
    CHECK(rowsOf("[ ]").empty());
    CHECK(rowsOf("a,b").empty());
}

TEST_CASE("a row with a column named Rows or Schema is no table") {
    for (const std::string& row : {R"({"Rows":[{"a":1}]})"s, R"({"Schema":"dbo","Rows":[1]})"s,
                                   R"({"Schema":{"v":1},"Rows":[]})"s, concat('{', schemaMember, ",\"Rows\":5}")}) {
        CHECK(rowsOf(row + "\n{}") == row + "\n{}\n");
    }
}

TEST_CASE("a large table whose schema comes last is read from a pipe") {
    const std::string text = concat("{\"Rows\":[", repeat("[1234567],", 60'000), "[1234567]],", schemaMember, '}');
    CHECK((rowsOf(text, "in", {.maxRowBytes = 100}) == repeat("[1234567]\n", 60'001)));
}

TEST_CASE("a spoilt JSON line takes no other with it") {
    for (const char* line : {"{\"a\":1", "{\"a\":", "{\"a\":\"x", "{", "oops"}) {
        const std::string text = concat(line, "\n{\"a\":2}\n", line, '\n');
        CHECK(rowsOf(text) == text);
    }
    CHECK_THAT(rowsOf("[{},\n[1\n2],{}]"),
               StartsWith("{}\n?line 2: the row isn't valid JSON") && Contains("2]\"\n{}\n"));
}

TEST_CASE("JSON that is cut off or runs on is a fault, after the rows before it") {
    for (const std::string& text :
         {"[{}"s, "[{},"s, "[{},{\"a\":"s, "[{},]"s, "[{} {}]"s, "[{}] x"s, "[{},{\"a\":\"x\n\"}]"s,
          "{}\n{\n \"a\": 1"s, concat('{', schemaMember, ",\"Rows\":[{}]"),
          concat('{', schemaMember, ",\"Rows\":[{}],\"rows\":[]}")}) {
        CAPTURE(text);
        CHECK_THAT(rowsOf(text), StartsWith("{}\n!in, line "));
    }
}

TEST_CASE("a row past the limit is refused") {
    const std::string filler(GENERATE(200U, 300'000U), 'x');
    for (const std::string& text :
         {"{}\n{\"a\":\"" + filler + "\"}", "[{},\n\"" + filler + "\"]", "a,b\n1," + filler}) {
        CHECK_THAT(rowsOf(text, "in", {.maxRowBytes = 100}), Contains("line 2: a row is longer than the limit of 100"));
    }
}

TEST_CASE("rows come as a slow pipe has them") {
    const std::string start = GENERATE("{\"a\":1}\n{\"a\"", "[{\"a\":1},{\"a\"", "a,b\n1,2\n3,");
    Channel channel;
    channel.writer.write(start);
    fcntl(channel.reader.descriptor(), F_SETFL, O_NONBLOCK);  // a read that would wait then fails
    const auto reader = sim::openRows(std::move(channel.reader), {});
    sim::Rows rows;
    CHECK(reader->read(rows));
    CHECK(rows.count == 1);
}

TEST_CASE("the reader says what it knows about the cells") {
    const auto open = [](std::string_view text) {
        Channel channel;
        channel.writer.write(text);
        channel.writer = File();
        return sim::openRows(std::move(channel.reader), {});
    };
    CHECK(open("a;b\n")->decimal == "either");
    CHECK(open("a,b\n")->decimal.empty());
    CHECK(open("a,b\n")->textCells);
    CHECK_FALSE(open("{}")->textCells);
    CHECK(open("{\"rows\":[],\"schema\":{\"columns\":\n[]}}")->schema == R"({"columns":[]})");
}

TEST_CASE("encodings") {
    const std::string row = "{\"a\":\"ň\"}\n";
    CHECK(rowsOf("a\n\xF2\n", "in", {.encoding = "windows-1250"}) == row);
    CHECK(rowsOf("\xFF\xFE\x61\0\n\0\x48\x01"s) == row);
    CHECK(rowsOf("\xFE\xFF\0a\0\n\x01\x48"s) == row);
    CHECK_THAT(rowsOf("a\nň\n\xF2\n"), StartsWith(row + "?line 3: ") && Contains("--encoding"));
    CHECK_THAT(rowsOf(row + "{\"a\":\"\xF2\"}"), StartsWith(row + "?line 2: ") && Contains("--encoding"));
    CHECK_THAT(rowsOf("\xF2,b\n1,2"), StartsWith("!") && Contains("--encoding"));
    CHECK_THAT(rowsOf("a\0,\0b\0"s), StartsWith("!") && Contains("--encoding"));
    CHECK_THAT(rowsOf("a,b\n1,2\n3,\x81", "in", {.encoding = "windows-1250"}),
               Contains("\"2\"}\n!in, line 3: byte 11"));
    CHECK_THAT(rowsOf("\xEF\xBB\xBFx", "in", {.encoding = "latin1"}), Contains("byte order mark"));
    CHECK_THAT(rowsOf("a", "in", {.encoding = "klingon"}), StartsWith("!--encoding"));
}

TEST_CASE("CSV as people save it") {
    for (const char* text : {
             "ID,Name\n1,Al\n2,Bo",
             "\xEF\xBB\xBF\"ID\",Name\r\n1,Al\r\n2,Bo\r\n",
             "ID;Name\r1;Al\r2;Bo\r",
             "ID\tName\n1\tAl\n2\tBo\n",
             "ID|Name\n1|Al\n2|Bo\n",
             "sep=:\r\nID:Name\r\n1:Al\r\n2:Bo\r\n",
             "\n,\n ID , Name \n\n1,Al\n,\n  \n2,Bo\n\n",
             "ID,Name,,\n1,Al,,\n2,Bo\n",
             "ID,Name\n1,Al,\n2,Bo,\n",
             ",ID,Name\n,1,Al\n,2,Bo\n",
             "\"ID\", \"Name\"\n\"1\" , \"Al\" \n2,Bo\n",
             "Report\r\nID,Name\r\n1,Al\r\n2,Bo\r\n",
             "Report;\n2026-01-01;\n;\nID;Name\n1;Al\n2;Bo\n",
             "Sales, March\nID;Name\n1;Al\n2;Bo\n",
             "Sales, March\n\nID,Name\n1,Al\n2,Bo\n",
             "\"Sales\nreport\"\nID,Name\n1,Al\n2,Bo\n",
             "# Exported: today\n# By: me, you\nID,Name\n1,Al\n2,Bo\n",
             "Report:,Sales\nDate:,2026-01-01\n\nID,Name\n1,Al\n2,Bo\n",
         }) {
        CAPTURE(text);
        CHECK(rowsOf(text) == "{\"ID\":\"1\",\"Name\":\"Al\"}\n{\"ID\":\"2\",\"Name\":\"Bo\"}\n");
    }
    for (const char* title : {"", "# Exported: today\n# By: me\n", "Our customers\n\n"}) {
        CHECK(rowsOf(title + "Email\na@x.cz\n"s) == "{\"Email\":\"a@x.cz\"}\n");
    }
    CHECK(rowsOf("Staff list\nMarch\nName,City\nAl,Rome") == "{\"Name\":\"Al\",\"City\":\"Rome\"}\n");
    CHECK(rowsOf("[a],[b]\n1,2") == "{\"[a]\":\"1\",\"[b]\":\"2\"}\n");
    CHECK(rowsOf(",a\n0,x") == "{\"Column1\":\"0\",\"a\":\"x\"}\n");
    CHECK(rowsOf("a;b, net\nx;1,5") == "{\"a\":\"x\",\"b, net\":\"1,5\"}\n");
    CHECK(rowsOf("a\nx,y", "in.tsv") == "{\"a\":\"x,y\"}\n");
}

TEST_CASE("cells keep their text") {
    CHECK(rowsOf("a;b\nx,y,z;\"p,\n,1\"\n") == R"({"a":"x,y,z","b":"p,\n,1"})"s + '\n');
    CHECK(rowsOf("a,b,c\n 007 ,5\" nail,\"x\r\n\"\"y\"\",\"\n") ==
          R"({"a":" 007 ","b":"5\" nail","c":"x\r\n\"y\","})"s + '\n');
}

TEST_CASE("an unreadable CSV row is reported with its line, and the rest is read") {
    for (const char* row : {"3", "3,4,5", "3,4,", "\"3\"x,4"}) {
        CHECK_THAT(rowsOf(concat("a,b\r\n\"1\n\",2\r\n\r\n", row, "\r\n5,6")),
                   Contains("\"2\"}\n?line 5: ") && Catch::EndsWith("\"\n{\"a\":\"5\",\"b\":\"6\"}\n"));
    }
    for (const char* rest : {"3,\"4\n5,6\n", "3,\"4\n5,\"6\"\n"}) {
        CHECK_THAT(rowsOf("a,b\n1,2\n"s + rest), Contains("\"2\"}\n!in, line 3: a quote"));
    }
}

TEST_CASE("a data row is never taken for a title") {
    for (const char* text : {"Name\nAl\nSmith, Jo\nBo\n", "Name\n1\n1,5\n2,5\n", "a,b,c\nAl\nBo,Oslo\nCy,Bern\n",
                             "Name,City\nAl,Rome,x\nBo,Oslo,y\nCy,Bern\n", "Name, City\nAl,Rome\nBo,Oslo\nCy,Bern\n",
                             "Name,,\nAl,,\nBo,1,2\nCy,3,4\n"}) {
        CAPTURE(text);
        const std::string rows = rowsOf(text);
        CHECK(std::count(rows.begin(), rows.end(), '\n') == 3);
    }
}

TEST_CASE("CSV with two readings is refused") {
    for (const char* text : {"a;b,c\n1;2,5\n", "Name\nAl\nSmith, Jo\nDoe, Di\n", "Name\nAl;Bo\n", "Tag\nx\ny|z\np|q\n",
                             "Sales, March\nID,Name\n1,Al\n", "Our customers\nEmail\na@x.cz\n",
                             "Customers\n\nEmail\na@x.cz\n", "Who,,What,\nID,Name,Sku,Qty\n1,Al,x,2\n"}) {
        CAPTURE(text);
        CHECK_THAT(rowsOf(text), StartsWith("!in, line 1: ") && Contains("--delimiter"));
    }
    CHECK(rowsOf("a;b,c\n1;2,5\n", "in", {.delimiter = ';'}) == "{\"a\":\"1\",\"b,c\":\"2,5\"}\n");
    CHECK(rowsOf("Name\nSmith, Jo\n", "in", {.delimiter = ';'}) == "{\"Name\":\"Smith, Jo\"}\n");
    CHECK_THAT(rowsOf("a, a\n1,2"), Contains("\"a\" twice"));
    CHECK_THAT(rowsOf("1,2\n3,4"), Contains("must be a header"));
    for (const char* text : {"a,\"b\n1,2", "a,\"b\n1,\"2\"\n3,4", "a,\"b\"c\nx,y\np,q"}) {
        CHECK_THAT(rowsOf(text), StartsWith("!in, line 1: a quote"));
    }
}

TEST_CASE("rows added at the end change none before them") {
    for (const std::string text : {"a,b\n1,2\n", "Report\na;b\n1;2\n", "a\n1\n", "{\"Rows\":[]}\n"}) {
        for (const char* added : {"x;y;z\np;q;r\n", "x,y,z\n1,2,3\n", "\n\nx|y\n1|2\n"}) {
            CAPTURE(text, added);
            CHECK_THAT(rowsOf(text + added), StartsWith(rowsOf(text)));
        }
    }
}

TEST_CASE("csv-spectrum", "[.csv-spectrum]") {
    const char* data = std::getenv("EPC_TEST_DATA");
    if (data == nullptr) {
        WARN("EPC_TEST_DATA isn't set");
        return;
    }
    const std::filesystem::path folder = std::filesystem::path(data) / "csv-spectrum";
    const auto cells = [](const json::Value& row) {
        std::string out;
        for (const json::Value& cell : row) {
            append(out, cell.key, '=', cell.text(), ';');
        }
        return out;
    };
    size_t files = 0;
    for (const auto& entry : std::filesystem::directory_iterator(folder / "csvs")) {
        CAPTURE(entry.path());
        const std::string rows = transcript(File(entry.path(), O_RDONLY));
        std::string_view rest = rows;
        const json::Document expected(File(folder / "json" / entry.path().stem() += ".json", O_RDONLY).readAll());
        for (const json::Value& row : *expected) {
            CHECK(cells(*json::Document(takeLine(rest))) == cells(row));
        }
        CHECK(rest.empty());
        ++files;
    }
    CHECK(files > 0);
}
