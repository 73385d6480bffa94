package main

import (
	"bytes"
	"encoding/json"
	"strings"
)

// scrub does what examples/service/config/pipelines/scrub.yaml does. Like that, it knows no schema,
// and keeps every digit.
func scrub(body []byte) ([]byte, error) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	mask(value)
	return json.Marshal(value)
}

func mask(value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			mask(element)
		}
	case map[string]any:
		delete(value, "password")
		delete(value, "phone")
		if email, ok := value["email"].(string); ok {
			user, _, _ := strings.Cut(email, "@")
			value["email"] = "***" + email[len(user):]
		}
		for _, field := range value {
			mask(field)
		}
	}
}
