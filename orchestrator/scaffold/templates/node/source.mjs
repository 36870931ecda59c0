#!/usr/bin/env node
// A source for a REST API.

import { request, settings } from "./api.mjs";
import { emit, reportCheck, run } from "./protocol.mjs";

// CHANGE: the streams, each with its fields, and the fields that are their key and their cursor.
const streams = {
  items: {
    id: { type: "integer" },
    name: { type: ["string", "null"] },
    updated_at: { type: "string", format: "date-time" },
  },
};
const key = "id";
const cursor = "updated_at";

/** The records from `since` on, oldest first. Those at `since` come again: more may share it. */
async function* pages(config, stream, since) {
  // CHANGE: how the API filters, and gives pages.
  const query = new URLSearchParams({ updated_since: since });
  for (;;) {
    const answer = await request(config, `/${stream}?${query}`);
    yield answer.data;
    if (!answer.next_page) return;
    query.set("page", answer.next_page);
  }
}

function spec() {
  emit("SPEC", { spec: { connectionSpecification: settings } });
}

function check({ config }) {
  return reportCheck(async () => {
    for (const name of Object.keys(streams)) await pages(config, name, "").next();
  });
}

function discover() {
  const describe = ([name, properties]) => ({
    name,
    json_schema: { type: "object", properties },
    supported_sync_modes: ["full_refresh", "incremental"],
    source_defined_cursor: true,
    default_cursor_field: [cursor],
    source_defined_primary_key: [[key]],
  });
  emit("CATALOG", { catalog: { streams: Object.entries(streams).map(describe) } });
}

async function read({ config, catalog, state = [] }) {
  for (const { name } of catalog.streams.map((chosen) => chosen.stream)) {
    const saved = state.find((each) => each.stream.stream_descriptor.name === name);
    let since = saved?.stream.stream_state[cursor] ?? "";
    for await (const page of pages(config, name, since)) {
      for (const data of page) {
        emit("RECORD", { record: { stream: name, emitted_at: Date.now(), data } });
        since = data[cursor];
      }
      // If your API does not give the oldest first, print a STATE only after the last page.
      const position = { stream_descriptor: { name }, stream_state: { [cursor]: since } };
      emit("STATE", { state: { type: "STREAM", stream: position } });
    }
  }
}

await run({ spec, check, discover, read });
