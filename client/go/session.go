package sluice

import (
	"context"

	sluicev1 "sluice/v1"
)

// A Session is one stream for many data sets, so that tables are sent and indexed once. It is safe
// for concurrent use, and runs its data sets one at a time. Any error closes it; open another.
type Session[T any] struct {
	// Full while a data set runs. Its holder may use the stream.
	turn   chan struct{}
	stream *stream
}

// Open returns a session whose results are values of type T. It lasts until it is closed, or until
// ctx ends, and it has that context's headers.
//
// The stream starts with the first data set, which also sends the tables given here, and fixes the
// protobuf type of each input.
func Open[T any](ctx context.Context, client *Client, pipeline Pipeline, options ...CallOption) (*Session[T], error) {
	call := newCallFor[T](pipeline, options)
	if call.err != nil {
		return nil, call.err
	}
	return &Session[T]{turn: make(chan struct{}, 1), stream: newStream(ctx, client, call)}, nil
}

// Transform runs one data set, and returns once the server has acknowledged it. If ctx ends while
// the data set runs, that closes the session. After [Session.Send], it ends the data set that is open.
func (s *Session[T]) Transform(ctx context.Context, input Input, options ...DataSetOption) (*Result[T], error) {
	return s.takeTurn(ctx, input, func(set *dataSet) {
		for _, option := range options {
			option(set)
		}
	})
}

// Send adds to a data set that stays open. It returns the results that are due, and the state. Store
// those in one transaction with your offset, and after any failure go on from there with [WithState].
//
// It takes a whole poll: [Concat] joins the records of several sources, and [WithTable] replaces a
// table before any of them is read.
func (s *Session[T]) Send(ctx context.Context, input Input, options ...SendOption) (*Result[T], error) {
	return s.takeTurn(ctx, input, func(set *dataSet) {
		set.checkpoint = &sluicev1.Checkpoint{Save: true, EndsCsv: true}
		for _, option := range options {
			option.applyToSend(set)
		}
	})
}

func (s *Session[T]) takeTurn(ctx context.Context, input Input, configure func(*dataSet)) (*Result[T], error) {
	if ctx.Err() != nil {
		return nil, fromContext(ctx)
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, fromContext(ctx)
	}
	// What Open was given goes with the first data set only.
	set := s.stream.call.dataSet
	s.stream.call.dataSet = dataSet{}
	configure(&set)
	return collect[T](s.stream.client, s.stream.call, func(r *receiver) error {
		return s.stream.exchange(ctx, set, input, r)
	})
}

// Close ends the session, and cancels a data set that is running. Its error is always nil, since
// each data set has had its own.
func (s *Session[T]) Close() error {
	select {
	case s.turn <- struct{}{}:
		s.stream.close()
		<-s.turn
	default:
		s.stream.cancel(errClosed())
	}
	return nil
}
