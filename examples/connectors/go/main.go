// A source for the lines of a growing text file.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"os"
	"strings"
	"time"
)

type object = map[string]any

const settings = `{
	"type": "object",
	"required": ["path"],
	"properties": {"path": {"type": "string", "description": "The text file to read."}}
}`

const streams = `[{
	"name": "lines",
	"json_schema": {
		"type": "object",
		"properties": {"number": {"type": "integer"}, "text": {"type": "string"}}
	},
	"supported_sync_modes": ["full_refresh", "incremental"],
	"source_defined_cursor": true,
	"default_cursor_field": ["number"],
	"source_defined_primary_key": [["number"]]
}]`

// A bufio.Writer remembers its first error, so main checks only the last Flush.
var out = bufio.NewWriter(os.Stdout)

func emit(kind, key string, payload object) {
	_ = json.NewEncoder(out).Encode(object{"type": kind, key: payload})
}

func load(path string, value any) error {
	if path == "" {
		return nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, value)
}

func check(path string) object {
	file, err := os.Open(path)
	if err != nil {
		return object{"status": "FAILED", "message": err.Error()}
	}
	file.Close()
	return object{"status": "SUCCEEDED"}
}

func read(path string, seen int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewReader(file)
	for number := int64(1); ; number++ {
		line, err := lines.ReadString('\n')
		if err == io.EOF {
			break // A line that is still being written waits for the next run.
		} else if err != nil {
			return err
		}
		if number > seen {
			emit("RECORD", "record", object{
				"stream":     "lines",
				"emitted_at": time.Now().UnixMilli(),
				"data":       object{"number": number, "text": strings.TrimSuffix(line, "\n")},
			})
			seen = number
		}
	}
	emit("STATE", "state", object{"type": "STREAM", "stream": object{
		"stream_descriptor": object{"name": "lines"},
		"stream_state":      object{"number": seen},
	}})
	return nil
}

func run(arguments []string) error {
	usage := errors.New("the command must be spec, check, discover or read")
	if len(arguments) == 0 {
		return usage
	}
	configPath := flag.String("config", "", "the settings")
	statePath := flag.String("state", "", "where the last run stopped")
	flag.String("catalog", "", "the chosen streams")
	if err := flag.CommandLine.Parse(arguments[1:]); err != nil {
		return err
	}
	var config struct{ Path string }
	if err := load(*configPath, &config); err != nil {
		return err
	}
	var state []struct {
		Stream struct {
			State struct{ Number int64 } `json:"stream_state"`
		}
	}
	if err := load(*statePath, &state); err != nil {
		return err
	}

	switch arguments[0] {
	case "spec":
		emit("SPEC", "spec", object{"connectionSpecification": json.RawMessage(settings)})
	case "check":
		emit("CONNECTION_STATUS", "connectionStatus", check(config.Path))
	case "discover":
		emit("CATALOG", "catalog", object{"streams": json.RawMessage(streams)})
	case "read":
		if len(state) == 0 {
			return read(config.Path, 0)
		}
		return read(config.Path, state[0].Stream.State.Number)
	default:
		return usage
	}
	return nil
}

func main() {
	err := run(os.Args[1:])
	if err != nil {
		emit("TRACE", "trace", object{
			"type":       "ERROR",
			"emitted_at": time.Now().UnixMilli(),
			"error":      object{"message": err.Error()},
		})
	}
	if out.Flush() != nil || err != nil {
		os.Exit(1)
	}
}
