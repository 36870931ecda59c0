#!/usr/bin/env node
// A destination that posts records to a REST API. After a failure, some may be sent again.

import { createInterface } from "node:readline";

import { request, settings } from "./api.mjs";
import { emit, reportCheck, run } from "./protocol.mjs";

const batchSize = 100;

function send(config, batch) {
  // CHANGE: how the API takes records.
  return request(config, "/records", batch);
}

function spec() {
  const modes = { supported_destination_sync_modes: ["append"] };
  emit("SPEC", { spec: { connectionSpecification: settings, ...modes } });
}

function check({ config }) {
  return reportCheck(() => send(config, []));
}

async function write({ config }) {
  const batch = [];
  for await (const line of createInterface({ input: process.stdin })) {
    const { type, record, state } = JSON.parse(line);
    if (type === "RECORD") batch.push({ stream: record.stream, data: record.data });
    if (batch.length > 0 && (type === "STATE" || batch.length === batchSize)) {
      await send(config, batch.splice(0));
    }
    // This promises that every record before it is stored.
    if (type === "STATE") emit("STATE", { state });
  }
  if (batch.length > 0) await send(config, batch);
}

await run({ spec, check, write });
