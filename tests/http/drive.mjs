// Drives Quaymaster with npm's MCP client. Usage: drive.mjs URL TOKEN CONTAINER
import assert from "node:assert/strict";
import { createRequire } from "node:module";

const sdk = (part) => createRequire(`${process.env.QM_NODE_HOME}/`)(`@modelcontextprotocol/sdk/${part}.js`);
const [url, token, name] = process.argv.slice(2);

const client = new (sdk("client/index").Client)({ name: "drive", version: "1" }, { capabilities: { elicitation: {} } });
const questions = [];
client.setRequestHandler(sdk("types").ElicitRequestSchema, ({ params }) => {
  questions.push(params.message);
  return { action: "accept", content: { approve: true } };
});
const requestInit = { headers: { authorization: `Bearer ${token}` } };
const transport = new (sdk("client/streamableHttp").StreamableHTTPClientTransport)(new URL(url), { requestInit });
await client.connect(transport);

assert.ok((await client.listTools()).tools.some((tool) => tool.name === "get_logs"));
const { resources } = await client.listResources();
assert.match((await client.readResource(resources[0])).contents[0].text, /^# Quaymaster/);
const result = await client.callTool({ name: "container_action", arguments: { name, action: "restart" } });
assert.match(result.content[0].text, /state: succeeded/);
assert.equal(questions.length, 1);
await transport.terminateSession();
await client.close();
