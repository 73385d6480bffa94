package sluice

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	sluicev1 "sluice/v1"
)

// A Result is all that one data set gave.
type Result[T any] struct {
	// Records is the main output.
	Records []T
	Summary
}

// A Summary is all that one data set gave besides its main output.
type Summary struct {
	// Outputs holds the named outputs, such as "rejects", unless [OnOutput] or
	// [WithServerOutput] took their records.
	Outputs map[string]Output
	// Report is the account of every record.
	Report *sluicev1.Report
	// State is what [Session.Send] saved, for [WithState]. Otherwise it is empty, but not nil.
	State []byte
}

// An Output holds records as they came. [Decode] reads them.
type Output struct {
	batches []*sluicev1.Batch
	// Nil unless the call named it.
	messageType protoreflect.MessageType
	name        string
	// How many of the output's records came before these.
	offset int
}

// Len returns the number of records.
func (o Output) Len() int {
	n := 0
	for _, batch := range o.batches {
		n += bytes.Count(batch.GetJson(), newline) + len(listed(batch))
	}
	return n
}

// CSV, as the type of results, asks for them as CSV. Each value is then a piece with whole rows, and
// together they are one file, which starts with its header.
type CSV []byte

// A Reject is a record of the output "rejects".
type Reject struct {
	// Position is the record's place in the input, from 1.
	Position int64 `json:"position"`
	// Step is as in the report.
	Step string `json:"step"`
	// Error says what was wrong.
	Error string `json:"error"`
	// Reasons names the conditions that it failed, if the step is a validate.
	Reasons []string `json:"reasons,omitempty"`
	// Record is the record as it reached that step.
	Record json.RawMessage `json:"record,omitempty"`
	// Text stands in place of Record for one that is malformed, or that JSON can't hold. A malformed
	// message is in Base64.
	Text string `json:"text,omitempty"`
}

// Decode returns an output's records. The package's documentation says how each Go type is read.
func Decode[T any](output Output) ([]T, error) {
	return appendRecords[T](nil, output)
}

var newline = []byte{'\n'}

// listed returns a batch's records, unless they are one JSON text.
func listed(batch *sluicev1.Batch) [][]byte {
	if messages := batch.GetMessages(); messages != nil {
		return messages.GetMessages()
	}
	return batch.GetDocuments().GetDocuments()
}

func appendRecords[T any](records []T, output Output) ([]T, error) {
	err := each(output, func(record T) error {
		records = append(records, record)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return records, nil
}

// each decodes an output's records in order, until that or visit fails.
func each[T any](output Output, visit func(T) error) error {
	count := output.offset
	var zero T
	slot := new(T)
	for _, batch := range output.batches {
		if piece, ok := any(slot).(*CSV); ok {
			if *piece = batch.GetCsv(); *piece == nil {
				return fmt.Errorf("sluice: %s did not come as CSV; take it with OnOutput", output.title())
			}
			if err := visit(*slot); err != nil {
				return err
			}
			continue
		}
		decode, err := newDecoder(slot, batch.GetMessages() != nil, output.messageType)
		if err != nil {
			return err
		}
		one := func(encoded []byte) error {
			count++
			*slot = zero
			if err := decode(encoded); err != nil {
				return fmt.Errorf("sluice: in record %d of %s: %w", count, output.title(), err)
			}
			return visit(*slot)
		}
		for line := range bytes.Lines(batch.GetJson()) {
			if err := one(bytes.TrimSuffix(line, newline)); err != nil {
				return err
			}
		}
		for _, encoded := range listed(batch) {
			if err := one(encoded); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o Output) title() string {
	if o.name == "" {
		return "the results"
	}
	return fmt.Sprintf("the output %q", o.name)
}

// checkDecodable returns why a T can't hold results of that type, which is nil for JSON.
func checkDecodable[T any](messageType protoreflect.MessageType) error {
	_, err := newDecoder(new(T), messageType != nil, messageType)
	return err
}

// newDecoder returns a function that decodes one record into the slot.
func newDecoder[T any](slot *T, isMessage bool, messageType protoreflect.MessageType) (func([]byte) error, error) {
	// The bytes lie in their batch, where an append must not reach the next record.
	switch bytes := any(slot).(type) {
	case *[]byte:
		return func(encoded []byte) error { *bytes = encoded[:len(encoded):len(encoded)]; return nil }, nil
	case *json.RawMessage:
		if !isMessage {
			return func(encoded []byte) error { *bytes = encoded[:len(encoded):len(encoded)]; return nil }, nil
		}
	}
	generated, err := generatedType[T]()
	if err != nil {
		return nil, err
	}
	if !isMessage {
		if reflect.TypeFor[T]().Implements(reflect.TypeFor[proto.Message]()) {
			return nil, fmt.Errorf("sluice: a %v can't hold JSON; name the type with WithResultType or WithOutputType", reflect.TypeFor[T]())
		}
		var source bytes.Reader
		decoder := json.NewDecoder(&source)
		decoder.UseNumber()
		return func(encoded []byte) error {
			source.Reset(encoded)
			return decoder.Decode(slot)
		}, nil
	}
	// It is nil if only the pipeline names the type.
	if messageType == nil {
		messageType = generated
	}
	if messageType == nil {
		return nil, fmt.Errorf("sluice: a %v can't hold a protobuf message", reflect.TypeFor[T]())
	}
	if _, ok := messageType.Zero().Interface().(T); !ok {
		return nil, fmt.Errorf("sluice: a %v can't hold a %s", reflect.TypeFor[T](), messageType.Descriptor().FullName())
	}
	return func(encoded []byte) error {
		message := messageType.New().Interface()
		*slot = message.(T)
		// It is new, so merging only spares clearing it.
		return proto.UnmarshalOptions{Merge: true}.Unmarshal(encoded, message)
	}, nil
}

// A receiver takes the responses for one data set.
type receiver struct {
	client *Client
	call   *call
	// Takes each part of the main output.
	onMain func(Output) error
	counts map[string]int
	Summary
}

func newReceiver(client *Client, call *call, onMain func(Output) error) *receiver {
	return &receiver{client: client, call: call, onMain: onMain, counts: map[string]int{}, Summary: Summary{Outputs: map[string]Output{}, State: []byte{}}}
}

func (r *receiver) takeBatch(batch *sluicev1.Batch) error {
	if batch.GetContent() == nil {
		return nil
	}
	name := batch.GetName()
	part := Output{[]*sluicev1.Batch{batch}, r.call.outputTypes[name], name, r.counts[name]}
	handle := r.call.handlers[name]
	if name == "" {
		handle = r.onMain
	}
	if handle == nil {
		part.batches = append(r.Outputs[name].batches, batch)
		r.Outputs[name] = part
		return nil
	}
	r.counts[name] += part.Len()
	return handle(part)
}

func (r *receiver) takeReport(ctx context.Context, report *sluicev1.Report) {
	r.Report = report
	r.client.logWarnings(ctx, report)
	for _, output := range report.GetOutputs() {
		if _, ok := r.Outputs[output.GetName()]; !ok {
			r.Outputs[output.GetName()] = Output{name: output.GetName()}
		}
	}
}

// collect runs one data set, and keeps its main output as a slice.
func collect[T any](client *Client, call *call, run func(*receiver) error) (*Result[T], error) {
	records := []T{}
	r := newReceiver(client, call, func(part Output) (err error) {
		records, err = appendRecords(records, part)
		return err
	})
	if err := run(r); err != nil {
		return nil, err
	}
	return &Result[T]{Records: records, Summary: r.Summary}, nil
}
