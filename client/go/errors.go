package sluice

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	sluicev1 "sluice/v1"
)

// The kinds of [Error], for [errors.Is]. A call that its context ended matches
// [context.DeadlineExceeded] or [context.Canceled].
var (
	// ErrPipeline means that the pipeline or its parameters are wrong.
	ErrPipeline = errors.New("sluice: wrong pipeline")
	// ErrInput means that an input or a table is malformed.
	ErrInput = errors.New("sluice: malformed input")
	// ErrRecord means that a step could not process a record.
	ErrRecord = errors.New("sluice: record error")
	// ErrNotFound means that the pipeline's name is unknown, or that a table was not sent.
	ErrNotFound = errors.New("sluice: not found")
	// ErrCheck means that one of the pipeline's checks is false.
	ErrCheck = errors.New("sluice: false check")
	// ErrDenied means that the server won't read or write a file at that path.
	ErrDenied = errors.New("sluice: path denied")
	// ErrLimit means that something is past one of the server's limits.
	ErrLimit = errors.New("sluice: past a limit")
	// ErrUnavailable means that the server can't be reached or is shutting down, or that the
	// session is closed. The same data set may work later.
	ErrUnavailable = errors.New("sluice: unavailable")
)

// An Error is a call that failed. An error of your own source, writer or handler is returned as it
// is, and is not one of these.
type Error struct {
	// Code is the gRPC status.
	Code codes.Code
	// Message says what was wrong and where. It may quote a record.
	Message string
	// Step is as in the report, such as "2:map", or else "input", "output" or empty.
	Step string
	// Position is the record's place in the input, from 1. It is 0 if no record is at fault.
	Position int64
	// Line and Column are a place in the pipeline or in JSON or CSV text, from 1, or else 0.
	Line, Column int
	// Logs has the last lines that the data set's scripts logged, oldest first.
	Logs []*sluicev1.LogLine

	kind   error
	status *status.Status
}

func (e *Error) Error() string { return "sluice: " + e.Message }

// Unwrap returns the error's kind, such as [ErrRecord], if it has one.
func (e *Error) Unwrap() error { return e.kind }

// GRPCStatus lets [status.Code] and [status.FromError] read the error.
func (e *Error) GRPCStatus() *status.Status {
	if e.status == nil {
		return status.New(e.Code, e.Message)
	}
	return e.status
}

var kindsByProblem = map[sluicev1.ProblemKind]error{
	sluicev1.ProblemKind_PROBLEM_KIND_PIPELINE:  ErrPipeline,
	sluicev1.ProblemKind_PROBLEM_KIND_INPUT:     ErrInput,
	sluicev1.ProblemKind_PROBLEM_KIND_RECORD:    ErrRecord,
	sluicev1.ProblemKind_PROBLEM_KIND_NOT_FOUND: ErrNotFound,
	sluicev1.ProblemKind_PROBLEM_KIND_CHECK:     ErrCheck,
	sluicev1.ProblemKind_PROBLEM_KIND_DENIED:    ErrDenied,
}

var kindsByCode = map[codes.Code]error{
	codes.ResourceExhausted: ErrLimit,
	codes.Unavailable:       ErrUnavailable,
	codes.DeadlineExceeded:  context.DeadlineExceeded,
	codes.Canceled:          context.Canceled,
}

func fromGRPC(err error) *Error {
	s := status.Convert(err)
	e := &Error{Code: s.Code(), Message: s.Message(), kind: kindsByCode[s.Code()], status: s}
	for _, detail := range s.Details() {
		if problem, ok := detail.(*sluicev1.Problem); ok {
			e.Step, e.Position = problem.GetStep(), int64(problem.GetPosition())
			e.Line, e.Column = int(problem.GetLine()), int(problem.GetColumn())
			e.Logs = problem.GetLogs()
			if kind, ok := kindsByProblem[problem.GetKind()]; ok {
				e.kind = kind
			}
		}
	}
	return e
}

func fromContext(ctx context.Context) *Error {
	return fromGRPC(status.FromContextError(ctx.Err()).Err())
}

// errClosed is not the error that closed the session, which was another data set's.
func errClosed() *Error {
	return fromGRPC(status.Error(codes.Unavailable, "the session is closed, as it is after any error; open another"))
}

func errUnfinished() *Error {
	return fromGRPC(status.Error(codes.Unknown, "the call ended before the data set's report"))
}

// needsStream reports whether a unary call failed only because its response was too large.
func needsStream(err error) bool {
	var e *Error
	return errors.As(err, &e) && e.Code == codes.ResourceExhausted && e.Step == "output"
}
