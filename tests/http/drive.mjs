// Drives Quaymaster with npm's MCP client. Usage: drive.mjs URL TOKEN legacy|VERSION CONTAINER
import assert from "node:assert/strict";
import { createRequire } from "node:module";

const { Client, StreamableHTTPClientTransport } = createRequire(`${process.env.QM_NODE_HOME}/`)("@modelcontextprotocol/client");
const [url, token, version, name] = process.argv.slice(2);

const versionNegotiation = { mode: version === "legacy" ? version : { pin: version } };
const client = new Client({ name: "drive", version: "1" }, { capabilities: { elicitation: {} }, versionNegotiation });
const questions = [];
client.setRequestHandler("elicitation/create", ({ params }) => {
  questions.push(params.message);
  return { action: "accept", content: { approve: true } };
});
const requestInit = { headers: { authorization: `Bearer ${token}` } };
const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit });
await client.connect(transport);
assert.equal(client.getProtocolEra(), version === "legacy" ? "legacy" : "modern");

assert.ok((await client.listTools()).tools.some((tool) => tool.name === "get_logs"));
const { resources } = await client.listResources();
assert.match((await client.readResource(resources[0])).contents[0].text, /^# Quaymaster/);
const result = await client.callTool({ name: "container_action", arguments: { name, action: "restart" } });
assert.match(result.content[0].text, /state: succeeded/);
assert.equal(questions.length, 1);
await transport.terminateSession();
await client.close();
