// The benchmark's jobs with Node and undici. Output rows go to standard output.
// usage: node node_peer.cjs rows URL ROWS IN_FLIGHT CA_FILE | bulk URL ROWS | download URL base64|text | new-data URL STATE
'use strict';
const fs = require('node:fs');
const readline = require('node:readline');
const {Readable} = require('node:stream');
const {Pool} = require('undici');

const [job, address, ...rest] = process.argv.slice(2);
const url = new URL(address);
const headers = {'content-type': 'application/json'};

let pending = '';
function flush() {
    fs.writeFileSync(1, pending);
    pending = '';
}
function write(text) {
    if ((pending += text).length > 65536) flush();
}

function render(line) {
    const row = JSON.parse(line);
    return JSON.stringify({customer: row.ID, name: row.Name, email: row.Email, amount: row.Amount, note: row.Note, source: 'bench'});
}

function rowStart(answer) {
    if (answer.statusCode >= 300) throw new Error(`status ${answer.statusCode}`);
    const list = Object.entries(answer.headers).map(([Key, Value]) => ({Key, Value}));
    return `{"StatusCode":"${answer.statusCode}","Headers":${JSON.stringify(list)}`;
}

async function writeRow(answer) {
    const content = Buffer.from(await answer.body.arrayBuffer()).toString('base64');
    write(`${rowStart(answer)},"Content":"${content}","ContentText":null,"ContentJSON":null}\n`);
}

const linesOf = (path) => readline.createInterface({input: fs.createReadStream(path)});

const jobs = {
    async rows(path, inFlight, caFile) {
        const pool = new Pool(url.origin, {connections: Number(inFlight), connect: {ca: fs.readFileSync(caFile)}});
        const lines = linesOf(path)[Symbol.asyncIterator]();
        await Promise.all(Array.from({length: Number(inFlight)}, async () => {
            for (let next; !(next = await lines.next()).done;) {
                await writeRow(await pool.request({path: url.pathname, method: 'POST', headers, body: render(next.value)}));
            }
        }));
    },

    async bulk(path) {
        async function* pieces() {
            let piece = '';
            let separator = '[';
            for await (const line of linesOf(path)) {
                piece += separator + render(line);
                separator = ',';
                if (piece.length > 65536) {
                    yield piece;
                    piece = '';
                }
            }
            yield piece + ']';
        }
        await writeRow(await new Pool(url.origin).request({path: url.pathname, method: 'POST', headers, body: Readable.from(pieces())}));
    },

    async download(format) {
        const answer = await new Pool(url.origin).request({path: url.pathname, method: 'GET'});
        const asText = format === 'text';
        write(rowStart(answer) + (asText ? ',"Content":null,"ContentText":"' : ',"Content":"'));
        // Node's decoders keep back what is needed to join the pieces up.
        const decoder = new (require('node:string_decoder').StringDecoder)(asText ? 'utf8' : 'base64');
        for await (const bytes of answer.body) {
            write(asText ? JSON.stringify(decoder.write(bytes)).slice(1, -1) : decoder.write(bytes));
        }
        write(decoder.end() + (asText ? '","ContentJSON":null}\n' : '","ContentText":null,"ContentJSON":null}\n'));
    },

    // The vendor's checkpoint: the newest timestamp and the IDs that have it, stored durably after each page's output.
    async 'new-data'(statePath) {
        const pool = new Pool(url.origin);
        let received = null;
        let ids = new Set();
        for (let fresh = 1; fresh > 0;) {
            const since = received ? `since=${encodeURIComponent(received)}&` : '';
            const records = await (await pool.request({path: `${url.pathname}?${since}limit=1000`, method: 'GET'})).body.json();
            fresh = 0;
            for (const record of records) {
                if (record.Created !== received) {
                    received = record.Created;
                    ids = new Set();
                }
                if (!ids.has(record.ID)) {
                    ids.add(record.ID);
                    write(JSON.stringify(record) + '\n');
                    ++fresh;
                }
            }
            flush();
            fs.fdatasyncSync(1);
            const draft = fs.openSync(statePath + '.new', 'w');
            fs.writeFileSync(draft, JSON.stringify({LastRead: {IDs: [...ids], Received: received}}));
            fs.fdatasyncSync(draft);
            fs.closeSync(draft);
            fs.renameSync(statePath + '.new', statePath);
        }
    },
};

jobs[job](...rest).then(() => {
    flush();
    process.exit(0);
});
