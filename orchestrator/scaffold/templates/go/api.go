// Requests to the API, with its key and with retries.

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// CHANGE: the settings, and their schema.
type settings struct {
	URL    string `json:"url"`
	APIKey string `json:"api_key"`
}

var settingsSchema = json.RawMessage(`{
	"type": "object",
	"required": ["url", "api_key"],
	"properties": {
		"url": {"type": "string", "description": "Where the API is."},
		"api_key": {"type": "string", "description": "Its key.", "airbyte_secret": true}
	}
}`)

const attempts = 5

var client = http.Client{Timeout: time.Minute}

// request returns the body of the answer.
func request(config settings, method, path string, body []byte) ([]byte, error) {
	if !strings.HasPrefix(config.URL, "http") || config.APIKey == "" {
		return nil, failure{"config_error", "set api_key, and url to an http or https address"}
	}
	var problem string
	for attempt, pause := 0, 0; attempt < attempts; attempt++ {
		time.Sleep(time.Duration(pause) * time.Second)
		pause = 1 << attempt
		response, answer, err := requestOnce(config, method, path, body)
		if err != nil {
			problem = fmt.Sprintf("cannot reach the API: %v", err)
			continue
		}
		status := response.StatusCode
		problem = fmt.Sprintf("the API answered %s with status %d", path, status)
		switch {
		case status < 300:
			return answer, nil
		case status == 401 || status == 403:
			return nil, failure{"config_error", problem + ". Check api_key"}
		case status != 429 && status < 500:
			return nil, failure{"system_error", problem}
		}
		if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
			pause = seconds
		}
	}
	return nil, failure{"transient_error", problem}
}

func requestOnce(config settings, method, path string, body []byte) (*http.Response, []byte, error) {
	call, err := http.NewRequest(method, config.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	// CHANGE: how the API wants its key.
	call.Header.Set("Authorization", "Bearer "+config.APIKey)
	call.Header.Set("Content-Type", "application/json")
	response, err := client.Do(call)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return response, answer, err
}
