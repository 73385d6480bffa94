package sluice

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	sluicev1 "sluice/v1"
)

const (
	// How long a call that failed waits for its lazy source to return.
	sourceGrace = 100 * time.Millisecond
	// How long closing waits for the server to end its side.
	closeGrace = time.Second
)

// A stream is one Stream RPC. It starts with its first data set. Only cancel is safe for concurrent use.
type stream struct {
	client *Client
	call   *call
	ctx    context.Context
	cancel context.CancelCauseFunc

	rpc   sluicev1.TransformService_StreamClient
	types inputTypes
}

func newStream(ctx context.Context, client *Client, call *call) *stream {
	ctx, cancel := context.WithCancelCause(ctx)
	return &stream{client: client, call: call, ctx: ctx, cancel: func(err error) { cancel(abort{err}) }}
}

// An abort is why the client cancelled a stream, as against the cause of the caller's own context.
type abort struct{ error }

// exchange sends one data set, and hands r the responses up to its report. Unless that all goes
// well, it cancels the stream, so that the server never takes a broken input for a whole one.
func (s *stream) exchange(ctx context.Context, set dataSet, main Input, r *receiver) error {
	if s.ctx.Err() != nil {
		if errors.As(context.Cause(s.ctx), new(abort)) {
			return errClosed()
		}
		return fromContext(s.ctx)
	}
	defer context.AfterFunc(ctx, func() { s.cancel(fromContext(ctx)) })()

	inputs := set.inputs(main)
	var first *sluicev1.Job
	if s.rpc == nil {
		var err error
		if first, err = s.start(inputs); err != nil {
			s.cancel(errClosed())
			return err
		}
	}

	written := make(chan *sourcePanic, 1)
	go s.write(first, inputs, set.ending(), written)
	defer func() {
		var patience <-chan time.Time
		if r.Report == nil {
			s.cancel(errClosed())
			if anyLazy(inputs) {
				patience = time.After(sourceGrace)
			}
		}
		select {
		case p := <-written:
			if p != nil {
				panic(p)
			}
		case <-patience:
		}
	}()
	return s.read(ctx, r)
}

// start returns the job that is to be sent first.
func (s *stream) start(inputs []namedInput) (job *sluicev1.Job, err error) {
	if job, s.types, err = s.call.job(inputs); err != nil {
		return nil, err
	}
	s.client.waitForServer(s.ctx)
	if s.rpc, err = s.client.service.Stream(s.ctx, s.client.callOptions...); err != nil {
		return nil, s.failure(err)
	}
	return job, nil
}

// A sourcePanic takes a source's panic to the caller's goroutine, where it can be recovered.
type sourcePanic struct {
	value any
	stack []byte
}

func (p *sourcePanic) Error() string { return fmt.Sprintf("%v\n\n%s", p.value, p.stack) }

func (p *sourcePanic) Unwrap() error {
	err, _ := p.value.(error)
	return err
}

// errEnded stops the writing of a stream that has ended. The reader learns why.
var errEnded = errors.New("sluice: the stream has ended")

func (s *stream) write(job *sluicev1.Job, inputs []namedInput, ending *sluicev1.StreamRequest, done chan<- *sourcePanic) {
	err := errors.New("sluice: the source did not return")
	defer func() {
		var p *sourcePanic
		if value := recover(); value != nil {
			p = &sourcePanic{value, debug.Stack()}
		}
		if err != nil && err != errEnded {
			s.cancel(err)
		}
		done <- p
	}()
	err = s.writeDataSet(job, inputs, ending)
}

func (s *stream) writeDataSet(job *sluicev1.Job, inputs []namedInput, ending *sluicev1.StreamRequest) error {
	if job != nil {
		if err := s.writeStart(job); err != nil {
			return err
		}
	}
	err := writeInputs(inputs, s.types, s.ctx.Done(), func(batch *sluicev1.Batch) error {
		return s.send(&sluicev1.StreamRequest{Message: &sluicev1.StreamRequest_Batch{Batch: batch}})
	})
	if err != nil {
		return err
	}
	return s.send(ending)
}

// writeStart sends the job, and the state if there is one.
func (s *stream) writeStart(job *sluicev1.Job) error {
	err := s.send(&sluicev1.StreamRequest{Message: &sluicev1.StreamRequest_Job{Job: job}})
	rest := s.call.state
	s.call.state = nil
	for more := rest != nil; more && err == nil; more = len(rest) > 0 {
		part := rest[:min(len(rest), batchBytes)]
		rest = rest[len(part):]
		err = s.send(&sluicev1.StreamRequest{Message: &sluicev1.StreamRequest_State{State: part}})
	}
	return err
}

func (s *stream) send(request *sluicev1.StreamRequest) error {
	switch err := s.rpc.Send(request); {
	case err == io.EOF || s.ctx.Err() != nil:
		return errEnded
	case err != nil:
		return fromGRPC(err)
	}
	return nil
}

func (s *stream) read(ctx context.Context, r *receiver) error {
	for {
		response, err := s.rpc.Recv()
		if err != nil {
			return s.failure(err)
		}
		if report := response.GetReport(); report != nil {
			r.takeReport(ctx, report)
			return nil
		}
		r.State = append(r.State, response.GetState()...)
		if batch := response.GetBatch(); batch != nil {
			if err := r.takeBatch(batch); err != nil {
				return err
			}
		}
	}
}

// failure returns why the RPC ended with err.
func (s *stream) failure(err error) error {
	var cause abort
	if errors.As(context.Cause(s.ctx), &cause) {
		return cause.error
	}
	if err == io.EOF {
		return errUnfinished()
	}
	return fromGRPC(err)
}

// close ends the stream. Between data sets it does so in order, and the server counts a success.
func (s *stream) close() {
	if s.rpc != nil && s.ctx.Err() == nil && s.rpc.CloseSend() == nil {
		defer time.AfterFunc(closeGrace, func() { s.cancel(errClosed()) }).Stop()
		// Whatever ends it now, every data set has had its report.
		_, _ = s.rpc.Recv()
	}
	s.cancel(errClosed())
}
