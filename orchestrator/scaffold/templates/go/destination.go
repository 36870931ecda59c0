// A destination that posts records to a REST API. After a failure, some may be sent again.
package main

import (
	"encoding/json"
	"io"
	"os"
)

const batchSize = 100

type record struct {
	Stream string          `json:"stream"`
	Data   json.RawMessage `json:"data"`
}

func send(config settings, batch []record) error {
	// CHANGE: how the API takes records.
	body, err := json.Marshal(batch)
	if err == nil {
		_, err = request(config, "POST", "/records", body)
	}
	return err
}

func spec(given) error {
	return emit("SPEC", "spec", object{
		"connectionSpecification":          settingsSchema,
		"supported_destination_sync_modes": []string{"append"},
	})
}

func check(files given) error {
	return reportCheck(send(files.config, []record{}))
}

func write(files given) error {
	var batch []record
	for input, ended := json.NewDecoder(os.Stdin), false; !ended; {
		var message struct {
			Type   string
			Record record
			State  json.RawMessage
		}
		err := input.Decode(&message)
		if ended = err == io.EOF; err != nil && !ended {
			return err
		}
		if message.Type == "RECORD" {
			batch = append(batch, message.Record)
		}
		if len(batch) > 0 && (ended || message.Type == "STATE" || len(batch) == batchSize) {
			if err := send(files.config, batch); err != nil {
				return err
			}
			batch = nil
		}
		// This promises that every record before it is stored.
		if message.Type == "STATE" {
			if err := emit("STATE", "state", message.State); err != nil {
				return err
			}
		}
	}
	return nil
}

func main() {
	run(commands{"spec": spec, "check": check, "write": write})
}
