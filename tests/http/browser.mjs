// Usage: browser.mjs URL TOKEN PASSWORD FILE, where FILE holds "workers = 2".
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const { chromium } = createRequire(`${process.env.QM_NODE_HOME}/`)("playwright-core");
const [url, token, password, file] = process.argv.slice(2);

const browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });
const page = await browser.newPage({ viewport: { width: 390, height: 800 } });
page.setDefaultTimeout(60_000);
const complaints = [];
page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
const press = (name) => page.getByRole("button", { name, exact: true }).click();
const fitsPhone = async () => assert.ok(await page.evaluate("document.documentElement.scrollWidth <= 390"), page.url());

await page.goto(url);
await page.getByLabel("Password").fill(password);
await press("Sign in");
await page.getByText("No plan is waiting").waitFor();

const rationale = "<img src=x onerror=alert(1)> \u202eagain";
const body = JSON.stringify({ file_path: file, old_string: "2", new_string: "8", rationale });
const preview = await fetch(`${url}/tools/file_edit`, { method: "POST", headers: { authorization: `Bearer ${token}` }, body });
const { next } = await preview.json();

assert.equal(await page.locator(".diff .added").innerText(), "+workers = 8\n");
assert.match(await page.locator(".plan").innerText(), /<img src=x onerror=alert\(1\)> \S*202e\S*again/i);
await page.goto(next.match(/http\S+/)[0]);
await fitsPhone();
assert.equal(readFileSync(file, "utf8"), "workers = 2\n");
await press("Approve");
await page.locator(".badge[data-word=succeeded]").waitFor();
assert.equal(readFileSync(file, "utf8"), "workers = 8\n");

await press("Undo…");
await press("Approve");
await page.locator(".badge[data-word=succeeded]").waitFor();
assert.equal(readFileSync(file, "utf8"), "workers = 2\n");

for (const path of ["operations", "activity", "hosts", "hosts/local", "docs", "docs/http.md", "tokens"]) {
  assert.ok((await page.goto(`${url}/${path}`)).ok(), path);
  await fitsPhone();
}
await page.getByLabel("Name").fill("phone");
await press("Create");
const made = await page.locator("#token").innerText();
const status = async () => (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${made}` } })).status;
assert.equal(await status(), 200);
await page.locator("button[value=phone]").click();
await page.waitForURL("**/tokens");
await page.locator("button[value=phone]").waitFor({ state: "detached" });
assert.equal(await status(), 401);
assert.deepEqual(complaints, []);
await browser.close();
