// The MCP project's conformance suite, through a proxy that adds the token, which it cannot send: ADDRESS TOKEN
import { execFile } from "node:child_process";
import http from "node:http";
import { promisify } from "node:util";

// The other scenarios call tools, prompts and resources that only the suite's own sample server has,
// or need capabilities that adbwire does not declare: logging, completion and subscriptions.
const SCENARIOS = "server-initialize ping tools-list resources-list prompts-list server-sse-multiple-streams dns-rebinding-protection";

const [address, token] = process.argv.slice(2);
const proxy = http.createServer((request, response) => {
  const options = { method: request.method, headers: { ...request.headers, authorization: `Bearer ${token}` } };
  const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
  request.pipe(http.request(`http://${address}${request.url}`, options, relay));
});
await new Promise((listening) => proxy.listen(0, "127.0.0.1", listening));
const suite = `${import.meta.dirname}/node_modules/@modelcontextprotocol/conformance/dist/index.js`;
for (const scenario of SCENARIOS.split(" ")) {
  const url = `http://127.0.0.1:${proxy.address().port}/mcp`;
  const { stdout } = await promisify(execFile)(process.execPath, [suite, "server", "--url", url, "--scenario", scenario]);
  console.log(scenario, stdout.match(/Passed: .*/)[0]);
}
process.exit(0);
