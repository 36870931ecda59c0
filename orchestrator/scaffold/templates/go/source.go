// A source for a REST API.
package main

import (
	"encoding/json"
	"net/url"
	"time"
)

// CHANGE: the streams, each with its fields, and the fields that are their key and their cursor.
var streams = []struct{ name, fields string }{
	{"items", `{
		"id": {"type": "integer"},
		"name": {"type": ["string", "null"]},
		"updated_at": {"type": "string", "format": "date-time"}
	}`},
}

const key, cursor = "id", "updated_at"

// CHANGE: how the API filters, and gives pages.
type page struct {
	Data []map[string]json.RawMessage
	Next string `json:"next_page"`
}

// fetchPage gives records from `since` on, oldest first. Those at `since` come again: more may
// share it.
func fetchPage(config settings, stream, since, token string) (result page, err error) {
	query := url.Values{"updated_since": {since}}
	if token != "" {
		query.Set("page", token)
	}
	answer, err := request(config, "GET", "/"+stream+"?"+query.Encode(), nil)
	if err == nil {
		err = json.Unmarshal(answer, &result)
	}
	return result, err
}

func spec(given) error {
	return emit("SPEC", "spec", object{"connectionSpecification": settingsSchema})
}

func check(files given) error {
	_, err := fetchPage(files.config, streams[0].name, "", "")
	return reportCheck(err)
}

func discover(given) error {
	var described []object
	for _, stream := range streams {
		described = append(described, object{
			"name":                       stream.name,
			"json_schema":                object{"type": "object", "properties": json.RawMessage(stream.fields)},
			"supported_sync_modes":       []string{"full_refresh", "incremental"},
			"source_defined_cursor":      true,
			"default_cursor_field":       []string{cursor},
			"source_defined_primary_key": [][]string{{key}},
		})
	}
	return emit("CATALOG", "catalog", object{"streams": described})
}

func read(files given) error {
	saved := map[string]string{}
	for _, state := range files.state {
		saved[state.Stream.Descriptor.Name] = state.Stream.State[cursor]
	}
	for _, chosen := range files.catalog.Streams {
		if err := readStream(files.config, chosen.Stream.Name, saved[chosen.Stream.Name]); err != nil {
			return err
		}
	}
	return nil
}

func readStream(config settings, name, since string) error {
	for reached, token := since, ""; ; {
		current, err := fetchPage(config, name, since, token)
		if err != nil {
			return err
		}
		for _, data := range current.Data {
			record := object{"stream": name, "emitted_at": time.Now().UnixMilli(), "data": data}
			if err := emit("RECORD", "record", record); err != nil {
				return err
			}
			if err := json.Unmarshal(data[cursor], &reached); err != nil {
				return err
			}
		}
		// If your API does not give the oldest first, print a STATE only after the last page.
		position := object{"stream_descriptor": object{"name": name}, "stream_state": object{cursor: reached}}
		err = emit("STATE", "state", object{"type": "STREAM", "stream": position})
		if token = current.Next; err != nil || token == "" {
			return err
		}
	}
}

func main() {
	run(commands{"spec": spec, "check": check, "discover": discover, "read": read})
}
