// The command line and the messages, which are the same for every connector.

import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";

/** `kind` is config_error, transient_error (Culvert tries again) or system_error. */
export class Failure extends Error {
  constructor(kind, message) {
    super(message);
    this.kind = kind;
  }
}

export function emit(type, payload) {
  process.stdout.write(JSON.stringify({ type, ...payload }) + "\n");
}

export async function reportCheck(attempt) {
  const connectionStatus = await attempt().then(
    () => ({ status: "SUCCEEDED" }),
    (error) => ({ status: "FAILED", message: error.message }),
  );
  emit("CONNECTION_STATUS", { connectionStatus });
}

/** Calls the command that was asked for, with the content of the files that were named. */
export async function run(commands) {
  try {
    const file = { type: "string" };
    const options = { config: file, catalog: file, state: file };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const command = commands[positionals[0]];
    if (!command) throw new Error(`the command must be one of ${Object.keys(commands)}`);
    const load = ([name, path]) => [name, JSON.parse(readFileSync(path))];
    await command(Object.fromEntries(Object.entries(values).map(load)));
  } catch (failure) {
    const error = {
      message: failure.message,
      failure_type: failure.kind ?? "system_error",
      stack_trace: failure.stack,
    };
    emit("TRACE", { trace: { type: "ERROR", emitted_at: Date.now(), error } });
    process.exitCode = 1;
    process.stdin.destroy();
  }
}
