// query.js FOLDER TRACE SQL...: loads a trace into Perfetto's own trace processor, and prints the
// text cells of each query's result, one to a line. FOLDER has a build of Perfetto's web interface,
// whose engine_bundle.js expects to be a browser's worker, and speaks protobuf through a port.
"use strict";

const fs = require("fs");
const path = require("path");
const vm = require("vm");

const [folder, trace, ...queries] = process.argv.slice(2);

// From protos/perfetto/trace_processor/trace_processor.proto.
const RPC = {
    message: 1,
    sequence: 1,
    request: 2,
    traceData: 101,
    query: 103,
    result: 203
};
const REQUEST = {
    append: 1,
    finalize: 2,
    query: 3
};
const RESULT = {
    error: 2,
    batch: 3,
    textCells: 5
};
const SQL = 1;

function varint(value) {
    return value < 128 ? [value] : [value % 128 + 128, ...varint(Math.floor(value / 128))];
}

function field(number, value) {
    if (typeof value === "number") {
        return Buffer.from([...varint(8 * number), ...varint(value)]);
    }
    return Buffer.concat(
        [Buffer.from([...varint(8 * number + 2), ...varint(value.length)]), value]);
}

// The contents of each field of that number. The replies have only varints and runs of bytes.
function fields(bytes, number) {
    let at = 0;
    const next = () => bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * next();
    const found = [];
    while (at < bytes.length) {
        const key = next();
        const value = next();
        if (key === 8 * number + 2) {
            found.push(bytes.subarray(at, at + value));
        }
        at += key % 8 === 2 ? value : 0;
    }
    return found;
}

function ask(port) {
    const replies = [];
    port.postMessage = bytes => replies.push(Buffer.from(bytes));
    let sequence = 0;
    const send = (request, ...more) => {
        const head = [field(RPC.sequence, sequence++), field(RPC.request, request)];
        port.onmessage({data: field(RPC.message, Buffer.concat([...head, ...more]))});
    };
    send(REQUEST.append, field(RPC.traceData, fs.readFileSync(trace)));
    send(REQUEST.finalize);
    for (const sql of queries) {
        send(REQUEST.query, field(RPC.query, field(SQL, Buffer.from(sql))));
    }

    const messages = fields(Buffer.concat(replies), RPC.message);
    for (const result of messages.flatMap(message => fields(message, RPC.result))) {
        for (const error of fields(result, RESULT.error)) {
            throw new Error(error.toString());
        }
        for (const batch of fields(result, RESULT.batch)) {
            process.stdout.write(fields(batch, RESULT.textCells).join("").replace(/\0/g, "\n"));
        }
    }
}

// As much of a worker's surroundings as the bundle needs to load its WebAssembly.
Object.assign(global, {
    self: global,
    location: {href: ""},
    importScripts: () => {},
    XMLHttpRequest: class {
        open(method, name) { this.response = fs.readFileSync(path.join(folder, name)); } send() {}
    },
});
console.log = console.error;
vm.runInThisContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"));
setImmediate(() => {
    const port = {};
    global.onmessage({data: port});
    ask(port);
});
