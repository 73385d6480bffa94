// The Go client's driver. See ../../drivers.py.
package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"time"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/protobuf/proto"

	"service/shop"
	"sluice"
)

type request struct {
	Call, Pipeline, Name, Params, Input, Form, Results, ID string
	Clock, State, Format                                   string
	Save                                                   bool
	FilesFormat                                            string `json:"files_format"`
	Tables, Files                                          map[string]string
	Parts                                                  []struct{ Source, Input string }
	Sources, Idle                                          []string
	TableSources                                           map[string][]string `json:"table_sources"`
	TimeoutMs                                              int                 `json:"timeout_ms"`
}

type answer map[string]any

var (
	errSource = errors.New("the driver's own")
	out       = bufio.NewWriterSize(os.Stdout, 1<<16)
	client    *sluice.Client
	formats   = map[string]sluice.FileFormat{"jsonl": sluice.FormatJSONL, "json": sluice.FormatJSON, "csv": sluice.FormatCSV, "messages": sluice.FormatMessages}
	// Makes a call of the latest session.
	inSession func(request) (answer, error)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	options := []sluice.Option{
		sluice.WithToken(os.Getenv("TOKEN")),
		sluice.WithConnectTimeout(must(time.ParseDuration(os.Getenv("CONNECT_MS") + "ms"))),
	}
	if authority := os.Getenv("TLS_CA"); authority != "" {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(must(os.ReadFile(authority)))
		own := must(tls.LoadX509KeyPair(os.Getenv("TLS_CERT"), os.Getenv("TLS_KEY")))
		options = append(options, sluice.WithTLS(&tls.Config{RootCAs: roots, Certificates: []tls.Certificate{own}}))
	}
	client = must(sluice.NewClient(options...))
	defer client.Close()
	calls := map[string]func(request) (answer, error){
		"json":     call[json.RawMessage],
		"csv":      call[sluice.CSV],
		"objects":  call[map[string]any],
		"messages": call[*shop.Invoice],
	}
	for requests := json.NewDecoder(os.Stdin); requests.More(); {
		var r request
		if err := requests.Decode(&r); err != nil {
			panic(err)
		}
		closing, err := calls[r.Results](r)
		if err != nil {
			closing = failure(err)
		}
		fmt.Fprintf(out, "%s\n", must(json.Marshal(closing)))
		out.Flush()
	}
}

func (r request) context() (context.Context, context.CancelFunc) {
	if r.TimeoutMs == 0 {
		return context.WithCancel(context.Background())
	}
	return context.WithTimeout(context.Background(), time.Duration(r.TimeoutMs)*time.Millisecond)
}

func call[T any](r request) (answer, error) {
	ctx, cancel := r.context()
	defer cancel()
	pipeline := sluice.Source(r.Pipeline)
	if r.Pipeline == "" {
		pipeline = sluice.Named(r.Name)
	}
	options := []sluice.CallOption{sluice.WithParams(json.RawMessage(r.Params)), sluice.WithSources(r.Sources...)}
	for table, names := range r.TableSources {
		options = append(options, sluice.WithTableSources(table, names...))
	}
	for name, path := range r.Files {
		option := sluice.WithServerOutput(name, path)
		if r.FilesFormat != "" {
			option = sluice.WithServerOutputAs(name, path, formats[r.FilesFormat])
		}
		options = append(options, option)
	}
	if r.Call != "flush" && r.Call != "send" {
		for _, table := range r.tables() {
			options = append(options, table)
		}
	}

	switch r.Call {
	case "transform":
		if r.Results != "json" && r.Results != "csv" {
			return showResult(sluice.Transform[T](ctx, client, pipeline, r.main(), options...))
		}
		var text bytes.Buffer
		transformTo := client.TransformTo
		if r.Results == "csv" {
			transformTo = client.TransformToCSV
		}
		summary, err := transformTo(ctx, &text, pipeline, r.main(), options...)
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(text.Bytes()) {
			fmt.Fprintf(out, "\t%s", line)
		}
		return showSummary(summary), nil
	case "stream":
		results := sluice.Stream[T](ctx, client, pipeline, r.main(), options...)
		for record, err := range results.All() {
			if err != nil {
				return nil, err
			}
			show("", record)
		}
		return showSummary(results.Summary), nil
	case "open":
		if r.State != "" {
			options = append(options, sluice.WithState(must(os.ReadFile(r.State))))
		}
		session, err := sluice.Open[T](context.Background(), client, pipeline, options...)
		inSession = func(next request) (answer, error) {
			ctx, cancel := r.context()
			defer cancel()
			if next.Call == "send" {
				return send(ctx, session, next)
			}
			return showResult(session.Transform(ctx, next.main(), append(next.tables(), sluice.WithID(next.ID))...))
		}
		return answer{}, err
	case "flush", "send":
		return inSession(r)
	case "check":
		plan, err := client.Check(ctx, pipeline, options...)
		return answer{"problems": messages(plan.GetProblems()), "tables": append([]string{}, plan.GetTables()...)}, err
	}
	listed, err := client.ListPipelines(ctx)
	names := []string{}
	for _, each := range listed.GetPipelines() {
		names = append(names, each.GetName())
	}
	return answer{"pipelines": names}, err
}

func send[T any](ctx context.Context, session *sluice.Session[T], r request) (answer, error) {
	options := []sluice.SendOption{sluice.WithID(r.ID), sluice.WithIdle(r.Idle...)}
	for _, table := range r.tables() {
		options = append(options, table)
	}
	if !r.Save {
		options = append(options, sluice.WithoutSaving())
	}
	if r.Clock != "" {
		options = append(options, sluice.WithClock(must(time.Parse(time.RFC3339, r.Clock))))
	}
	result, err := session.Send(ctx, r.main(), options...)
	if err == nil && r.State != "" {
		err = os.WriteFile(r.State, result.State, 0o600)
	}
	return showResult(result, err)
}

func (r request) main() sluice.Input {
	if r.Parts == nil {
		return input[*shop.Order](r, r.Input)
	}
	var parts []sluice.Input
	for _, part := range r.Parts {
		parts = append(parts, input[*shop.Order](r, part.Input).WithSource(part.Source))
	}
	return sluice.Concat(parts...)
}

func (r request) tables() (options []sluice.DataSetOption) {
	for name, path := range r.Tables {
		options = append(options, sluice.WithTable(name, input[*shop.Customer](r, path)))
	}
	return options
}

func input[M proto.Message](r request, path string) sluice.Input {
	var prototype M
	decode := func(line []byte) []byte { return must(base64.StdEncoding.AppendDecode([]byte{}, line)) }
	switch r.Form {
	case "server":
		if r.Format == "" {
			return sluice.FromServerFile(path)
		}
		file := sluice.FromServerFileAs(path, formats[r.Format])
		if r.Format == "messages" {
			return file.WithType(prototype)
		}
		return file
	case "documents":
		return records(r, path, func(line []byte) json.RawMessage { return line })
	case "objects":
		return records(r, path, func(line []byte) map[string]any {
			record := map[string]any{}
			decoder := json.NewDecoder(bytes.NewReader(line))
			decoder.UseNumber()
			return must(record, decoder.Decode(&record))
		})
	case "messages":
		return records(r, path, func(line []byte) M {
			message := prototype.ProtoReflect().New().Interface().(M)
			return must(message, proto.Unmarshal(decode(line), message))
		})
	case "serialized":
		return records(r, path, decode).WithType(prototype)
	case "csv":
		if r.Call == "stream" {
			return sluice.FromCSVReader(must(os.Open(path)))
		}
		return sluice.FromCSV(must(os.ReadFile(path)))
	}
	if r.Call == "stream" {
		return sluice.FromReader(must(os.Open(path)))
	}
	return sluice.FromJSON(must(os.ReadFile(path)))
}

func records[T any](r request, path string, parse func([]byte) T) sluice.Input {
	var lazy iter.Seq2[T, error] = func(yield func(T, error) bool) {
		file := must(os.Open(path))
		defer file.Close()
		for lines := bufio.NewReader(file); ; {
			line, err := lines.ReadBytes('\n')
			if string(line) == "fail\n" {
				var zero T
				yield(zero, errSource)
				return
			}
			if err == io.EOF || !yield(parse(must(line, err)[:len(line)-1]), nil) {
				return
			}
		}
	}
	if r.Call == "stream" {
		return sluice.FromSeq2(lazy)
	}
	var all []T
	for record, err := range lazy {
		all = append(all, must(record, err))
	}
	return sluice.FromSlice(all)
}

func show(output string, record any) {
	var text []byte
	switch record := record.(type) {
	case sluice.CSV:
		for line := range bytes.Lines(record) {
			fmt.Fprintf(out, "%s\t%s", output, line)
		}
		return
	case json.RawMessage:
		text = record
	case proto.Message:
		text = base64.StdEncoding.AppendEncode(nil, must(proto.Marshal(record)))
	default:
		text = must(json.Marshal(record))
	}
	fmt.Fprintf(out, "%s\t%s\n", output, text)
}

func showResult[T any](result *sluice.Result[T], err error) (answer, error) {
	if err != nil {
		return nil, err
	}
	for _, record := range result.Records {
		show("", record)
	}
	return showSummary(result.Summary), nil
}

func showSummary(summary sluice.Summary) answer {
	for name, output := range summary.Outputs {
		for _, record := range must(sluice.Decode[json.RawMessage](output)) {
			show(name, record)
		}
	}
	report := summary.Report
	clocks, waitsFor := []string{}, []string{}
	for _, step := range report.GetSteps() {
		clocks, waitsFor = append(clocks, step.GetClock()), append(waitsFor, step.GetWaitsFor())
	}
	files := map[string]uint64{}
	for _, file := range report.GetFiles() {
		files[file.GetPath()] = file.GetBytes()
	}
	return answer{
		"files":       files,
		"clocks":      clocks,
		"waits_for":   waitsFor,
		"id":          report.GetId(),
		"records_in":  report.GetRecordsIn(),
		"records_out": report.GetRecordsOut(),
		"warnings":    messages(report.GetWarnings()),
	}
}

func messages[T interface{ GetMessage() string }](items []T) []string {
	texts := []string{}
	for _, item := range items {
		texts = append(texts, item.GetMessage())
	}
	return texts
}

func failure(err error) answer {
	if err == errSource {
		return answer{"error": "source"}
	}
	var e *sluice.Error
	if !errors.As(err, &e) {
		panic(err)
	}
	kind := "other"
	for name, sentinel := range map[string]error{
		"pipeline":    sluice.ErrPipeline,
		"input":       sluice.ErrInput,
		"record":      sluice.ErrRecord,
		"not_found":   sluice.ErrNotFound,
		"check":       sluice.ErrCheck,
		"denied":      sluice.ErrDenied,
		"limit":       sluice.ErrLimit,
		"unavailable": sluice.ErrUnavailable,
		"deadline":    context.DeadlineExceeded,
	} {
		if errors.Is(err, sentinel) {
			kind = name
		}
	}
	logs := []string{}
	for _, line := range e.Logs {
		logs = append(logs, line.GetText())
	}
	return answer{
		"logs":  logs,
		"error": kind, "code": code.Code(e.Code).String(), "message": e.Message,
		"step": e.Step, "position": e.Position, "line": e.Line, "column": e.Column,
	}
}
