// Connects standard input and output to Perfetto's WebAssembly trace processor, which speaks
// protobuf and expects to be a web worker. The argument is the path of engine_bundle.js.
const { readFileSync } = require("node:fs");
const { basename, dirname, join } = require("node:path");
const { runInThisContext } = require("node:vm");

const bundle = process.argv[2];
const source = readFileSync(bundle, "utf8");
const { stdin, stdout } = process;

class LocalRequest {
  open(_method, url) {
    this.response = readFileSync(join(dirname(bundle), basename(url)));
  }
  send() {}
}

// Standard output carries only replies, and the bundle must not notice Node.
console.log = console.error;
Object.assign(globalThis, {
  process: undefined,
  self: globalThis,
  location: new URL("file:///"),
  WorkerGlobalScope: Object,
  XMLHttpRequest: LocalRequest,
});
runInThisContext(source);

setTimeout(() => {
  const port = { postMessage: (reply) => stdout.write(Buffer.from(reply)) };
  globalThis.onmessage({ data: port });
  stdin.on("data", (data) => port.onmessage({ data }));
});
