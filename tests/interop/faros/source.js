// A source on the Faros CDK, which exits 0 even when it fails.

const { AirbyteSourceBase, AirbyteSourceLogger, AirbyteSourceRunner, AirbyteSpec, AirbyteStreamBase } =
  require("faros-airbyte-cdk");

class Builds extends AirbyteStreamBase {
  constructor(logger, config) {
    super(logger);
    this.config = config;
  }

  get primaryKey() {
    return "id";
  }

  get cursorField() {
    return "id";
  }

  getJsonSchema() {
    return { type: "object", properties: { id: { type: "integer" } } };
  }

  getUpdatedState(state, record) {
    return { id: record.id };
  }

  async *readRecords(mode, cursor, slice, state) {
    for (let id = (state?.id ?? 0) + 1; id <= this.config.count; id++) {
      if (id === this.config.fail_at) throw new Error("the build server went away");
      yield { id };
    }
  }
}

class Source extends AirbyteSourceBase {
  get type() {
    return "builds";
  }

  async spec() {
    const properties = { count: { type: "integer" }, fail_at: { type: "integer" } };
    return new AirbyteSpec({ connectionSpecification: { type: "object", properties } });
  }

  async checkConnection() {
    return [true, undefined];
  }

  streams(config) {
    return [new Builds(this.logger, config)];
  }
}

const logger = new AirbyteSourceLogger();
new AirbyteSourceRunner(logger, new Source(logger)).mainCommand().parseAsync(process.argv);
