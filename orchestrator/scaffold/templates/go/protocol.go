// The command line and the messages, which are the same for every connector.

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"
)

type object = map[string]any

// A failure's kind is config_error, transient_error (Culvert tries again) or system_error.
type failure struct{ kind, message string }

func (f failure) Error() string { return f.message }

// given holds the content of the files that the command line names.
type given struct {
	config  settings
	catalog struct {
		Streams []struct{ Stream struct{ Name string } }
	}
	state []struct {
		Stream struct {
			Descriptor struct{ Name string } `json:"stream_descriptor"`
			State      map[string]string     `json:"stream_state"`
		}
	}
}

type commands = map[string]func(given) error

var out = bufio.NewWriter(os.Stdout)

func emit(kind, key string, payload any) error {
	err := json.NewEncoder(out).Encode(object{"type": kind, key: payload})
	if err != nil || kind == "RECORD" {
		return err
	}
	return out.Flush()
}

func reportCheck(err error) error {
	status := object{"status": "SUCCEEDED"}
	if err != nil {
		status = object{"status": "FAILED", "message": err.Error()}
	}
	return emit("CONNECTION_STATUS", "connectionStatus", status)
}

func loadInto(value any) func(string) error {
	return func(path string) error {
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return json.Unmarshal(content, value)
	}
}

// run calls the command that was asked for.
func run(known commands) {
	if len(os.Args) < 2 || known[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "This is a connector. Run it with `culvert verify` or `culvert sync`.")
		os.Exit(2)
	}
	var files given
	options := flag.NewFlagSet(os.Args[1], flag.ExitOnError)
	options.Func("config", "the settings", loadInto(&files.config))
	options.Func("catalog", "the chosen streams", loadInto(&files.catalog))
	options.Func("state", "where the last run stopped", loadInto(&files.state))
	_ = options.Parse(os.Args[2:])
	if err := known[os.Args[1]](files); err != nil {
		cause := failure{kind: "system_error"}
		errors.As(err, &cause)
		_ = emit("TRACE", "trace", object{
			"type":       "ERROR",
			"emitted_at": time.Now().UnixMilli(),
			"error":      object{"message": err.Error(), "failure_type": cause.kind},
		})
		os.Exit(1)
	}
}
