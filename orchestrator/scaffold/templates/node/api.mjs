// Requests to the API, with its key and with retries.

import { setTimeout as sleep } from "node:timers/promises";

import { Failure } from "./protocol.mjs";

// CHANGE: the settings.
export const settings = {
  type: "object",
  required: ["url", "api_key"],
  properties: {
    url: { type: "string", description: "Where the API is." },
    api_key: { type: "string", description: "Its key.", airbyte_secret: true },
  },
};
const attempts = 5;

/** A GET, or with a body a POST. Returns the answer's JSON, whose integers are exact to 2^53. */
export async function request(config, path, body) {
  if (!config.url?.startsWith("http") || !config.api_key) {
    throw new Failure("config_error", "set api_key, and url to an http or https address");
  }
  // CHANGE: how the API wants its key.
  const headers = { Authorization: `Bearer ${config.api_key}`, "Content-Type": "application/json" };
  const options = body ? { headers, method: "POST", body: JSON.stringify(body) } : { headers };
  let problem;
  for (let attempt = 0, pause = 0; attempt < attempts; attempt++) {
    await sleep(pause * 1000);
    pause = 2 ** attempt;
    let response;
    try {
      response = await fetch(config.url + path, { ...options, signal: AbortSignal.timeout(60_000) });
      if (response.ok) return await response.json();
    } catch (error) {
      problem = `cannot reach the API: ${error.cause ?? error}`;
      continue;
    }
    const { status } = response;
    problem = `the API answered ${path} with status ${status}`;
    if (status === 401 || status === 403) throw new Failure("config_error", `${problem}. Check api_key`);
    if (status !== 429 && status < 500) throw new Failure("system_error", problem);
    pause = Number(response.headers.get("Retry-After")) || pause;
  }
  throw new Failure("transient_error", problem);
}
