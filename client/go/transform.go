package sluice

import (
	"context"
	"errors"
	"io"
	"iter"

	"google.golang.org/protobuf/proto"

	sluicev1 "sluice/v1"
)

// Transform runs one data set, and returns all its results as values of type T. The package's
// documentation says how each Go type is read.
func Transform[T any](ctx context.Context, client *Client, pipeline Pipeline, input Input, options ...CallOption) (*Result[T], error) {
	call := newCallFor[T](pipeline, options)
	return collect[T](client, call, func(r *receiver) error { return client.run(ctx, input, r) })
}

// TransformTo runs one data set of any size, and writes its results to w as JSON Lines, without
// parsing them. What it wrote is complete only if there is no error.
func (c *Client) TransformTo(ctx context.Context, w io.Writer, pipeline Pipeline, input Input, options ...CallOption) (Summary, error) {
	return c.writeTo(ctx, w, newCall(pipeline, options), input, (*sluicev1.Batch).GetJson)
}

// TransformToCSV is like [Client.TransformTo], but writes a CSV file.
func (c *Client) TransformToCSV(ctx context.Context, w io.Writer, pipeline Pipeline, input Input, options ...CallOption) (Summary, error) {
	return c.writeTo(ctx, w, newCallFor[CSV](pipeline, options), input, (*sluicev1.Batch).GetCsv)
}

func (c *Client) writeTo(ctx context.Context, w io.Writer, call *call, input Input, text func(*sluicev1.Batch) []byte) (Summary, error) {
	if call.outputTypes[""] != nil {
		return Summary{}, errors.New("sluice: TransformTo writes JSON or CSV; for serialized messages, ask for []byte results")
	}
	r := newReceiver(c, call, func(part Output) error {
		_, err := w.Write(text(part.batches[0]))
		return err
	})
	if err := c.run(ctx, input, r); err != nil {
		return Summary{}, err
	}
	return r.Summary, nil
}

// Stream returns the results of one data set of any size. The call is made by ranging over
// [Results.All], which reads the input only as fast as you take the results.
func Stream[T any](ctx context.Context, client *Client, pipeline Pipeline, input Input, options ...CallOption) *Results[T] {
	call := newCallFor[T](pipeline, options)
	return &Results[T]{run: func(visit func(T) error) (Summary, error) {
		r := newReceiver(client, call, func(part Output) error { return each(part, visit) })
		if err := client.runStream(ctx, input, r); err != nil {
			return Summary{}, err
		}
		return r.Summary, nil
	}}
}

// Results is the main output of a [Stream], as it comes.
type Results[T any] struct {
	// Summary is filled in once a loop over All has ended with neither a break nor an error.
	Summary
	run func(visit func(T) error) (Summary, error)
}

var errStopped = errors.New("sluice: stopped")

// All yields each result, and at most one error, which is last and means that the results are
// incomplete. Leaving the loop early cancels the call. It can be ranged over only once.
func (r *Results[T]) All() iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var zero T
		run := r.run
		if run == nil {
			yield(zero, errors.New("sluice: the results were already read"))
			return
		}
		r.run = nil
		var err error
		r.Summary, err = run(func(record T) error {
			if !yield(record, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && err != errStopped {
			yield(zero, err)
		}
	}
}

// run makes a unary call if the data set and its results are small, and otherwise a stream.
func (c *Client) run(ctx context.Context, main Input, r *receiver) error {
	request, err := smallRequest(r.call, main)
	if err == errLarge {
		return c.runStream(ctx, main, r)
	}
	if err != nil {
		return err
	}
	response, err := unary(ctx, c, c.service.Transform, request)
	if needsStream(err) {
		return c.runStream(ctx, main, r)
	}
	if err != nil {
		return err
	}
	for _, batch := range response.GetOutputs() {
		if err := r.takeBatch(batch); err != nil {
			return err
		}
	}
	if response.GetReport() == nil {
		return errUnfinished()
	}
	response.Report.Id = r.call.id
	r.takeReport(ctx, response.GetReport())
	return nil
}

var errLarge = errors.New("sluice: the data set may not fit in one message")

// smallRequest gives up at a batch's worth of records. It leaves lazy inputs unread, and only a
// stream can take a state. A file on the server may have any size, and a call that writes one must
// not be repeated, as a unary one may be.
func smallRequest(call *call, main Input) (*sluicev1.TransformRequest, error) {
	inputs := call.inputs(main)
	if anyLazy(inputs) || call.state != nil || len(call.files) > 0 {
		return nil, errLarge
	}
	job, types, err := call.job(inputs)
	if err != nil {
		return nil, err
	}
	request, size := &sluicev1.TransformRequest{Job: job}, 0
	return request, writeInputs(inputs, types, nil, func(batch *sluicev1.Batch) error {
		if size += proto.Size(batch); size >= batchBytes || batch.GetFile() != "" {
			return errLarge
		}
		request.Inputs = append(request.Inputs, batch)
		return nil
	})
}

func (c *Client) runStream(ctx context.Context, main Input, r *receiver) error {
	s := newStream(ctx, c, r.call)
	defer s.close()
	return s.exchange(ctx, r.call.dataSet, main, r)
}
