package sluice

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	sluicev1 "sluice/v1"
)

const (
	batchBytes = 256 << 10
	// How long a lazy source's record waits for its batch to fill.
	batchDelay = 20 * time.Millisecond
)

var errNilMessage = errors.New("found nil, which is no message; leave out a Kafka tombstone, and send an empty message as []byte{} or a pointer that isn't nil")

// A target says where an input's batches go, and how they are marked.
type target struct {
	name, source string
	// Empty for JSON.
	messageType protoreflect.FullName
	// Closed once the call has ended.
	ended <-chan struct{}
	send  func(*sluicev1.Batch) error
}

// A batcher gathers the records of one input into batches.
type batcher struct {
	target
	// Whether the input may reuse the bytes that it gives.
	copies bool

	records [][]byte
	size    int
	// Where records are encoded. A batch that was sent keeps its own.
	buffer  appender
	encoder *json.Encoder
	// How many records the input has had, and whether any batch was sent.
	count   int
	hasSent bool
}

type appender []byte

func (a *appender) Write(p []byte) (int, error) {
	*a = append(*a, p...)
	return len(p), nil
}

// addRecord takes a pointer, or encoding/json would miss the methods of a field such as a big.Int.
func addRecord[T any](b *batcher, record *T) error {
	b.count++
	encoded, err := encode(b, record)
	if err != nil {
		return fmt.Errorf("sluice: in record %d of %s: %w", b.count, b.title(), err)
	}
	b.records = append(b.records, encoded)
	// A message may be empty.
	if b.size += len(encoded) + 2; b.size < batchBytes {
		return nil
	}
	// The next batch is likely to be much like this one.
	records, bytes := len(b.records), min(len(b.buffer), batchBytes)
	err = b.flush()
	b.records, b.buffer = make([][]byte, 0, records+records/8), make(appender, 0, bytes+bytes/8)
	return err
}

func encode[T any](b *batcher, record *T) ([]byte, error) {
	switch bytes := any(record).(type) {
	case *[]byte:
		// Among JSON texts, it is empty, and the server calls that a bad record.
		if *bytes == nil && b.messageType != "" {
			return nil, errNilMessage
		}
		return b.keep(*bytes), nil
	case *json.RawMessage:
		if b.messageType == "" {
			return b.keep(*bytes), nil
		}
	}
	start := len(b.buffer)
	var err error
	if message, ok := any(*record).(proto.Message); ok {
		if name := proto.MessageName(message); name != b.messageType {
			return nil, b.mismatch("a " + string(name))
		}
		if !message.ProtoReflect().IsValid() {
			return nil, errNilMessage
		}
		// One that lacks a required field is a bad record at its position. Steps see a map's keys
		// in the order of the wire, which is random unless it is deterministic.
		b.buffer, err = proto.MarshalOptions{AllowPartial: true, Deterministic: true}.MarshalAppend(b.buffer, message)
	} else if b.messageType != "" {
		return nil, b.mismatch(fmt.Sprintf("a %T", *record))
	} else {
		if b.encoder == nil {
			b.encoder = json.NewEncoder(&b.buffer)
			b.encoder.SetEscapeHTML(false)
		}
		err = b.encoder.Encode(record)
	}
	if err != nil {
		return nil, err
	}
	return b.buffer[start:], nil
}

func (b *batcher) keep(record []byte) []byte {
	if !b.copies {
		return record
	}
	start := len(b.buffer)
	b.buffer = append(b.buffer, record...)
	return b.buffer[start:]
}

func (b *batcher) flush() error {
	batch := &sluicev1.Batch{Name: b.name, Source: b.source}
	if b.messageType == "" {
		batch.Content = &sluicev1.Batch_Documents{Documents: &sluicev1.DocumentList{Documents: b.records}}
	} else {
		batch.Content = &sluicev1.Batch_Messages{Messages: &sluicev1.MessageList{Messages: b.records}}
	}
	b.records, b.buffer, b.size, b.hasSent = nil, nil, 0, true
	return b.send(batch)
}

func (b *batcher) finish() error {
	if b.hasSent && len(b.records) == 0 {
		return nil
	}
	return b.flush()
}

// A textFormat is one whose text may be cut at any byte.
type textFormat int

const (
	jsonText textFormat = iota
	csvText
)

func (b *batcher) sendText(format textFormat, text []byte, continues bool) error {
	batch := &sluicev1.Batch{Name: b.name, Source: b.source, Content: &sluicev1.Batch_Json{Json: text}, Continues: continues}
	if format == csvText {
		batch.Content = &sluicev1.Batch_Csv{Csv: text}
	}
	return b.send(batch)
}

func (b *batcher) title() string {
	if b.source != "" {
		return fmt.Sprintf("the source %q", b.source)
	}
	if b.name == "" {
		return "the input"
	}
	return fmt.Sprintf("the table %q", b.name)
}

func (b *batcher) mismatch(found string) error {
	if b.messageType == "" {
		return fmt.Errorf("found %s where the call began with JSON; name the type with Input.WithType or WithInputType", found)
	}
	return fmt.Errorf("found %s where the call began with %s", found, b.messageType)
}

func (b *batcher) errWrongType(found protoreflect.FullName) error {
	return fmt.Errorf("sluice: in %s: %w", b.title(), b.mismatch(string(found)))
}

// A lazyBatcher also sends a batch that isn't full, once its first record has waited batchDelay.
type lazyBatcher struct {
	mu      sync.Mutex
	batcher *batcher
	// Set while one is due.
	timer *time.Timer
	// Why the timer's batch couldn't be sent.
	err error
}

// do runs work, which may use the batcher.
func (l *lazyBatcher) do(work func() error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return l.err
	}
	select {
	case <-l.batcher.ended:
		return errEnded
	default:
	}
	err := work()
	if l.timer == nil && len(l.batcher.records) > 0 {
		l.timer = time.AfterFunc(batchDelay, l.flushDue)
	}
	return err
}

func (l *lazyBatcher) flushDue() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer != nil && len(l.batcher.records) > 0 {
		l.err = l.batcher.flush()
	}
	l.timer = nil
}

func (l *lazyBatcher) stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer != nil {
		l.timer.Stop()
		l.timer = nil
	}
}
