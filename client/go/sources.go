package sluice

import (
	"slices"

	sluicev1 "sluice/v1"
)

// WithSources declares the parts of the main input that are each in their own order of time, such
// as a topic's partitions. A step's clock then waits for the slowest, and each input with records
// must name one with [Input.WithSource].
//
// A session's sources are fixed. After a rebalance, open another with the new ones and [WithState].
func WithSources(names ...string) CallOption {
	return WithTableSources("", names...)
}

// WithTableSources is like [WithSources], for a table that a step reads as a stream.
func WithTableSources(table string, names ...string) CallOption {
	names = slices.Clone(names)
	return callOption(func(c *call) {
		c.sources = slices.DeleteFunc(c.sources, func(s *sluicev1.Source) bool { return s.Table == table })
		for _, name := range names {
			c.sources = append(c.sources, &sluicev1.Source{Name: name, Table: table})
		}
	})
}

// WithIdle names sources that have nothing to send for now. No clock waits for them until they send
// again, and what they send then may be late.
func WithIdle(sources ...string) SendOption {
	return sendOption(func(d *dataSet) { d.checkpoint.Idle = append(d.checkpoint.Idle, sources...) })
}

// WithSource says which of the call's sources all these records come from. See [WithSources].
func (in Input) WithSource(name string) Input {
	in.source = name
	return in
}

// Concat returns the records of several inputs in the order given, such as those that one poll got
// from each partition. Each keeps its source. A text among them must be whole, so each CSV file has
// its header. They are all messages of one type, or none is.
func Concat(parts ...Input) Input {
	if len(parts) == 0 {
		return Input{}
	}
	parts = slices.Clone(parts)
	whole := Input{write: func(b *batcher) error {
		for _, part := range parts {
			if err := part.writeTo(b.target); err != nil {
				return err
			}
		}
		return nil
	}}
	for _, part := range parts {
		whole.isLazy = whole.isLazy || part.isLazy
		if whole.recordType.name == "" {
			whole.recordType = part.recordType
		}
	}
	return whole
}
