package sluice

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
)

// A CallOption configures a call, or a whole session.
type CallOption interface {
	apply(*call)
}

type callOption func(*call)

func (o callOption) apply(c *call) { o(c) }

// A DataSetOption is a [CallOption] that may also differ between the data sets of a session.
type DataSetOption func(*dataSet)

func (o DataSetOption) apply(c *call) { o(&c.dataSet) }

// WithTable sends a table. In a session, it stays until it is sent again.
func WithTable(name string, rows Input) DataSetOption {
	return func(d *dataSet) {
		d.tables = slices.DeleteFunc(d.tables, func(t namedInput) bool { return t.name == name })
		d.tables = append(d.tables, namedInput{name, rows})
	}
}

// WithID names a data set, such as by a queue's offset. Its report has that as its Id.
func WithID(id string) DataSetOption {
	return func(d *dataSet) { d.id = id }
}

// A SendOption configures one [Session.Send]. A [DataSetOption] is one too.
type SendOption interface {
	applyToSend(*dataSet)
}

type sendOption func(*dataSet)

func (o sendOption) applyToSend(d *dataSet)    { o(d) }
func (o DataSetOption) applyToSend(d *dataSet) { o(d) }

// WithoutSaving leaves [Summary.State] empty, which spares the time that a large state takes.
func WithoutSaving() SendOption {
	return sendOption(func(d *dataSet) { d.checkpoint.Save = false })
}

// WithClock moves every step's clock to at least that time, for a stream that has gone quiet.
func WithClock(clock time.Time) SendOption {
	return sendOption(func(d *dataSet) { d.checkpoint.Clock = clock.UTC().Format(time.RFC3339Nano) })
}

// WithState has the call's first data set go on from a state that [Session.Send] saved. Only nil
// starts afresh: an empty state is refused, as one that was cut short.
func WithState(state []byte) CallOption {
	return callOption(func(c *call) { c.state = state })
}

// WithParams gives values to the pipeline's parameters, as a map or a struct that encodes as a JSON
// object.
func WithParams(params any) CallOption {
	return callOption(func(c *call) { c.params = params })
}

// WithInputType names the protobuf type of the main input where no [Input] shows it: in
// [Client.Check], or for all the data sets of a session. Only the message's type is used.
func WithInputType(message proto.Message) CallOption {
	return callOption(func(c *call) { c.inputType = typeOf(message) })
}

// WithResultType names the protobuf type of the results where their Go type doesn't: for []byte,
// [proto.Message] or a dynamic message, and in [Client.Check].
func WithResultType(message proto.Message) CallOption {
	return WithOutputType("", message)
}

// WithOutputType names the protobuf type of a named output, which otherwise comes as JSON. The main
// results must be messages too.
func WithOutputType(name string, message proto.Message) CallOption {
	return callOption(func(c *call) { c.outputTypes[name] = message.ProtoReflect().Type() })
}

// WithTypes also sends the descriptors of these messages' types, such as those inside an Any.
func WithTypes(messages ...proto.Message) CallOption {
	return callOption(func(c *call) {
		for _, message := range messages {
			c.otherTypes = append(c.otherTypes, typeOf(message))
		}
	})
}

// OnOutput hands over each record of a named output as it comes, so that [Summary.Outputs] doesn't
// keep it. The handler runs on the goroutine that reads the results, and its error ends the call.
// If T is a generated message, that is the output's type.
func OnOutput[T any](name string, handle func(T) error) CallOption {
	return callOption(func(c *call) {
		expect[T](c, name)
		c.handlers[name] = func(output Output) error { return each(output, handle) }
	})
}
