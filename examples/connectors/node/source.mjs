#!/usr/bin/env node
// A source for the lines of a growing text file.

import { once } from "node:events";
import { createReadStream, readFileSync } from "node:fs";
import { access, constants } from "node:fs/promises";
import { parseArgs } from "node:util";

const settings = {
  type: "object",
  required: ["path"],
  properties: { path: { type: "string", description: "The text file to read." } },
};
const stream = {
  name: "lines",
  json_schema: {
    type: "object",
    properties: { number: { type: "integer" }, text: { type: "string" } },
  },
  supported_sync_modes: ["full_refresh", "incremental"],
  source_defined_cursor: true,
  default_cursor_field: ["number"],
  source_defined_primary_key: [["number"]],
};

// Waiting for "drain" lets a slow destination slow the source, where memory would otherwise grow.
async function emit(type, payload) {
  if (!process.stdout.write(JSON.stringify({ type, ...payload }) + "\n")) {
    await once(process.stdout, "drain");
  }
}

// A line that is still being written waits for the next run.
async function* wholeLines(path) {
  let rest = "";
  for await (const chunk of createReadStream(path, "utf8")) {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop();
    yield* lines;
  }
}

const commands = {
  spec: () => emit("SPEC", { spec: { connectionSpecification: settings } }),

  async check({ path = "" }) {
    const connectionStatus = await access(path, constants.R_OK).then(
      () => ({ status: "SUCCEEDED" }),
      (error) => ({ status: "FAILED", message: error.message }),
    );
    await emit("CONNECTION_STATUS", { connectionStatus });
  },

  discover: () => emit("CATALOG", { catalog: { streams: [stream] } }),

  async read({ path = "" }, state) {
    const seen = state?.[0]?.stream.stream_state.number ?? 0;
    let number = 0;
    for await (const text of wholeLines(path)) {
      if (++number <= seen) continue;
      const data = { number, text };
      await emit("RECORD", { record: { stream: "lines", emitted_at: Date.now(), data } });
    }
    const position = {
      stream_descriptor: { name: "lines" },
      stream_state: { number: Math.max(seen, number) },
    };
    await emit("STATE", { state: { type: "STREAM", stream: position } });
  },
};

const file = { type: "string" };
const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { config: file, catalog: file, state: file },
});
const load = (path) => path && JSON.parse(readFileSync(path, "utf8"));

try {
  const command = commands[positionals[0]];
  if (!command) throw new Error("the command must be spec, check, discover or read");
  await command(load(values.config), load(values.state));
} catch ({ message }) {
  await emit("TRACE", { trace: { type: "ERROR", emitted_at: Date.now(), error: { message } } });
  process.exitCode = 1;
}
