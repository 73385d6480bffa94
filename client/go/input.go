package sluice

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync/atomic"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	sluicev1 "sluice/v1"
)

// An Input is the records of a main input or of a table. The zero Input has none.
//
// One from [FromJSON], [FromCSV] or [FromSlice] is not copied, so leave it unchanged until the
// call ends. It may be used in any number of calls, also at once.
//
// The others are lazy. They are read on another goroutine, and only as fast as the results are. If
// one fails, the call is cancelled and returns that error. A call that ends early doesn't wait for a
// source that is blocked; the source is stopped at its next record.
type Input struct {
	write      func(*batcher) error
	recordType recordType
	source     string
	isLazy     bool
	// What is wrong with the records' Go type, if anything.
	err error
}

// FromJSON returns the records of a JSON text: objects, or arrays of objects, with any whitespace
// between them. This is the fastest input.
func FromJSON(text []byte) Input { return fromText(jsonText, text) }

// FromCSV returns the rows of a CSV file, which is read as the pipeline's csv options say.
func FromCSV(text []byte) Input { return fromText(csvText, text) }

func fromText(format textFormat, text []byte) Input {
	return Input{write: func(b *batcher) error {
		rest := text
		for ; len(rest) > batchBytes; rest = rest[batchBytes:] {
			if err := b.sendText(format, rest[:batchBytes], true); err != nil {
				return err
			}
		}
		return b.sendText(format, rest, false)
	}}
}

// FromReader is like [FromJSON], for a text of any size. It serves one call, and a second one fails.
func FromReader(r io.Reader) Input { return fromReader(jsonText, r) }

// FromCSVReader is like [FromReader], for a CSV file.
func FromCSVReader(r io.Reader) Input { return fromReader(csvText, r) }

func fromReader(format textFormat, r io.Reader) Input {
	var wasRead atomic.Bool
	return Input{isLazy: true, write: func(b *batcher) error {
		// What is left in the reader would pass for the whole input.
		if wasRead.Swap(true) {
			return fmt.Errorf("sluice: an earlier call has read %s; give each call its own reader, or use FromJSON or FromCSV", b.title())
		}
		var free []byte
		for {
			// gRPC may still hold what was sent, so no part of a buffer is filled twice.
			if len(free) < batchBytes/8 {
				free = make([]byte, batchBytes)
			}
			n, err := r.Read(free)
			if err == io.EOF {
				return b.sendText(format, free[:n], false)
			}
			if err == nil && n > 0 {
				err = b.sendText(format, free[:n], true)
			}
			if err != nil {
				return err
			}
			free = free[n:]
		}
	}}
}

// FromSlice returns a record for each element, which takes one position even if it is malformed.
// The package's documentation says how each Go type is sent.
func FromSlice[T any](records []T) Input {
	input := inputOf[T]()
	if len(records) > 0 {
		if message, ok := any(records[0]).(proto.Message); ok && input.err == nil {
			input.recordType = typeOf(message)
		}
	}
	input.write = func(b *batcher) error {
		for i := range records {
			if err := addRecord(b, &records[i]); err != nil {
				return err
			}
		}
		return b.finish()
	}
	return input
}

// FromSeq is like [FromSlice], for any number of records. The source may reuse a record's memory
// once it has yielded it. While it waits, the records that it gave before go on their way.
// Each call ranges over it anew, so one that can't start again must serve only one call.
func FromSeq[T any](records iter.Seq[T]) Input {
	return FromSeq2(func(yield func(T, error) bool) {
		records(func(record T) bool { return yield(record, nil) })
	})
}

// FromSeq2 is like [FromSeq], for a source that may fail.
func FromSeq2[T any](records iter.Seq2[T, error]) Input {
	input := inputOf[T]()
	input.isLazy = true
	input.write = func(b *batcher) error {
		lazy := &lazyBatcher{batcher: b}
		defer lazy.stop()
		slot := new(T)
		add := func() error { return addRecord(b, slot) }
		for record, err := range records {
			if err != nil {
				return err
			}
			*slot = record
			if err := lazy.do(add); err != nil {
				return err
			}
		}
		return lazy.do(b.finish)
	}
	return input
}

func inputOf[T any]() Input {
	generated, err := generatedType[T]()
	if generated == nil {
		return Input{err: err}
	}
	return Input{recordType: typeDescribedBy(generated.Descriptor())}
}

// WithType names the protobuf type of records that don't show it: serialized messages, a file of
// them on the server, or dynamic ones from a lazy source. Only the message's type is used.
func (in Input) WithType(message proto.Message) Input {
	in.recordType = typeOf(message)
	return in
}

// WithTypeName is like [Input.WithType], for one of the server's own types, such as "shop.v1.Order".
func (in Input) WithTypeName(name string) Input {
	in.recordType = recordType{name: protoreflect.FullName(name)}
	return in
}

// writeInputs sends each input as batches. Each has at least one, which is how a table is emptied.
// Lazy sources are stopped once ended is closed.
func writeInputs(inputs []namedInput, types inputTypes, ended <-chan struct{}, send func(*sluicev1.Batch) error) error {
	for _, input := range inputs {
		if err := input.writeTo(target{name: input.name, messageType: types[input.name], ended: ended, send: send}); err != nil {
			return err
		}
	}
	return nil
}

func (in Input) writeTo(to target) error {
	to.source = cmp.Or(to.source, in.source)
	b := &batcher{target: to, copies: in.isLazy}
	switch {
	case in.err != nil:
		return in.err
	case in.recordType.name != "" && in.recordType.name != b.messageType:
		return b.errWrongType(in.recordType.name)
	case in.write == nil:
		return b.finish()
	}
	return in.write(b)
}

func anyLazy(inputs []namedInput) bool {
	return slices.ContainsFunc(inputs, func(input namedInput) bool { return input.isLazy })
}
