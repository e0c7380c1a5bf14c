// Both generations of the official TypeScript client, over each transport that they have: ADDRESS TOKEN PROGRAM
import assert from "node:assert/strict";
import * as current from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { WebSocketClientTransport } from "@modelcontextprotocol/sdk/client/websocket.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import NodeWebSocket from "ws";

const [address, token, command] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${token}` };
const options = { requestInit: { headers } };
const at = (path, scheme = "http") => new URL(`${scheme}://${address}${path}`);
const identity = { name: "test", version: "1" };
const capabilities = { elicitation: { form: {} } };

// The transport has no way to send a header itself.
globalThis.WebSocket = class extends NodeWebSocket {
  constructor(url, protocols) {
    super(url, protocols, { headers });
  }
};

async function use(name, transport, client = new Client(identity, { capabilities }), question = ElicitRequestSchema) {
  const answers = ["once", "no"];
  client.setRequestHandler(question, () => ({ action: "accept", content: { allow: answers.shift() } }));
  await client.connect(transport);
  const id = async () => (await client.callTool({ name: "adb_shell", arguments: { command: "id" } })).content[0].text;
  assert.equal((await client.listTools()).tools.length, 20);
  assert.match(await id(), /uid=2000/);
  assert.match(await id(), /APPROVAL_DENIED/);
  assert.equal((await client.callTool({ name: "adb_screencap", arguments: {} })).content[1].type, "image");
  console.log(name, client.getNegotiatedProtocolVersion?.() ?? "");
  await client.close();
}

await use("stdio", new StdioClientTransport({ command, args: ["mcp"], env: process.env }));
await use("http", new StreamableHTTPClientTransport(at("/mcp"), options));
await use("sse", new SSEClientTransport(at("/sse"), options));
await use("ws", new WebSocketClientTransport(at("/ws", "ws")));
const stateless = new current.Client(identity, { capabilities, versionNegotiation: { mode: "auto" } });
await use("http", new current.StreamableHTTPClientTransport(at("/mcp"), options), stateless, "elicitation/create");
