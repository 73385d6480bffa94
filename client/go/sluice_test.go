// These tests need a server program, which $SLUICE names. What all clients share is in tests/clients.
package sluice_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"sluice"
	sluicev1 "sluice/v1"
)

type row struct {
	N int `json:"n"`
}

var (
	none  = sluice.Source("- none")
	count = sluice.Source("- aggregate: {totals: {n: count()}}")
)

// serve starts a server for one test, and returns its address.
func serve(t *testing.T) string {
	t.Helper()
	program := os.Getenv("SLUICE")
	if program == "" {
		t.Fatal("set SLUICE to the server program, or run ./dev test clients")
	}
	address := "unix:" + filepath.Join(t.TempDir(), "s")
	server := exec.Command(program, "serve", "--listen", address, "--max-record", "4MiB")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		server.Process.Kill()
		server.Wait()
	})
	return address
}

func connect(t *testing.T, options ...sluice.Option) *sluice.Client {
	t.Helper()
	client := must(sluice.NewClient(append(options, sluice.WithAddress(serve(t)), sluice.WithConnectTimeout(time.Minute))...))
	t.Cleanup(func() { client.Close() })
	return client
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func failsWith(t *testing.T, err error, fragment string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), fragment) {
		t.Errorf("got the error %v, want one with %q", err, fragment)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want %v", err, want)
	}
}

func endless(yield func(row) bool) {
	for n := 0; yield(row{n}); n++ {
	}
}

// idle gives one record, and then blocks until the test ends.
func idle(t *testing.T) sluice.Input {
	return sluice.FromSeq(func(yield func(row) bool) {
		yield(row{1})
		<-t.Context().Done()
	})
}

func TestNumbersSurvive(t *testing.T) {
	type record struct {
		ID    uint64      `json:"id"`
		Big   big.Int     `json:"big"`
		Price json.Number `json:"price"`
	}
	client := connect(t)
	records := []record{{math.MaxUint64, *new(big.Int).Lsh(big.NewInt(1), 80), "19.90"}}
	for _, input := range []sluice.Input{sluice.FromSlice(records), sluice.FromSeq(slices.Values(records))} {
		equal(t, must(sluice.Transform[record](t.Context(), client, none, input)).Records, records)
		equal(t, must(sluice.Transform[any](t.Context(), client, none, input)).Records, []any{map[string]any{
			"id": json.Number("18446744073709551615"), "big": json.Number("1208925819614629174706176"), "price": json.Number("19.90"),
		}})
	}
}

func TestWhatDoesNotFitIsAnErrorWithItsPlace(t *testing.T) {
	client := connect(t)
	_, err := sluice.Transform[any](t.Context(), client, none, sluice.Input{},
		sluice.WithTable("t", sluice.FromSlice([]map[string]float64{{}, {"v": math.NaN()}})))
	failsWith(t, err, `record 2 of the table "t": json: unsupported value: NaN`)

	text := strings.Repeat(`{"n":1}`, 300_000) + `{"n":1.5}`
	_, err = sluice.Transform[row](t.Context(), client, none, sluice.FromJSON([]byte(text)))
	failsWith(t, err, "record 300001 of the results")
}

func TestNoResultInheritsFromTheOneBefore(t *testing.T) {
	client, input := connect(t), sluice.FromJSON([]byte(`{"n":1} {}`))
	equal(t, must(sluice.Transform[row](t.Context(), client, none, input)).Records, []row{{1}, {}})
	equal(t, must(sluice.Transform[map[string]int](t.Context(), client, none, input)).Records, []map[string]int{{"n": 1}, {}})

	raw := must(sluice.Transform[json.RawMessage](t.Context(), client, none, input)).Records
	raw[0] = append(raw[0], "more"...)
	equal(t, string(raw[1]), "{}")
}

func TestEveryFormOfPipelineAndInput(t *testing.T) {
	client := connect(t)
	path := filepath.Join(t.TempDir(), "mine.yaml")
	if err := os.WriteFile(path, []byte("- filter: n > 1"), 0o600); err != nil {
		t.Fatal(err)
	}
	typed := &sluicev1.Pipeline{Steps: []*sluicev1.Step{
		{Operation: &sluicev1.Step_Filter{Filter: &sluicev1.FilterStep{Where: "n > 1"}}},
	}}
	const text = "{\"n\": 2}\n{\"n\": 1}\n"
	for _, pipeline := range []sluice.Pipeline{must(sluice.ReadPipeline(path)), sluice.Definition(typed)} {
		// The scanner has room for one line only, so it overwrites each with the next.
		scanner := bufio.NewScanner(strings.NewReader(text))
		scanner.Buffer(make([]byte, 10), 10)
		for _, input := range []sluice.Input{
			sluice.FromJSON([]byte(text)),
			sluice.FromReader(iotest.OneByteReader(strings.NewReader(text))),
			sluice.FromReader(iotest.DataErrReader(strings.NewReader(text))),
			sluice.FromSlice([]*row{{2}, {1}}),
			sluice.FromSlice([]any{row{2}, json.RawMessage(`{"n": 1}`)}),
			sluice.FromSlice([]json.RawMessage{[]byte(`{"n": 2}`), []byte(`{"n": 1}`)}),
			sluice.FromSeq(func(yield func([]byte) bool) {
				for scanner.Scan() && yield(scanner.Bytes()) {
				}
			}),
		} {
			result := must(sluice.Transform[row](t.Context(), client, pipeline, input, sluice.WithID("a"), sluice.WithParams(map[string]int(nil))))
			equal(t, result.Records, []row{{2}})
			equal(t, result.Report.GetId(), "a")
		}
	}
}

func TestErrorsAreTyped(t *testing.T) {
	client := connect(t)
	_, err := sluice.Transform[row](t.Context(), client, sluice.Source("- map: {set: {m: n + 1}}"), sluice.FromJSON([]byte(`{"n":1} {}`)))
	var failure *sluice.Error
	if !errors.As(err, &failure) {
		t.Fatal(err)
	}
	equal(t, []any{failure.Step, failure.Position, status.Code(err)}, []any{"1:map", int64(2), codes.InvalidArgument})
	is(t, err, sluice.ErrRecord)
	equal(t, errors.Is(err, sluice.ErrPipeline), false)
}

func TestNamedOutputs(t *testing.T) {
	client := connect(t)
	pipeline := sluice.Source("{on_error: reject, steps: [filter: n > 0]}")
	input := sluice.FromSlice([][]byte{[]byte(`{"n":1}`), []byte(`{oops`), []byte(`{"n":"x"}`)})
	output := must(sluice.Transform[row](t.Context(), client, pipeline, input)).Outputs["rejects"]
	rejects := must(sluice.Decode[sluice.Reject](output))
	equal(t, output.Len(), 2)
	equal(t, []any{rejects[0].Text, rejects[1].Position, string(rejects[1].Record)}, []any{"{oops", int64(3), `{"n":"x"}`})

	var handled []sluice.Reject
	result := must(sluice.Transform[row](t.Context(), client, pipeline, input, sluice.OnOutput("rejects", func(r sluice.Reject) error {
		handled = append(handled, r)
		return nil
	})))
	equal(t, handled, rejects)
	equal(t, result.Outputs["rejects"].Len(), 0)

	_, err := sluice.Transform[row](t.Context(), client, pipeline, input, sluice.OnOutput("rejects", func(any) error { return io.ErrShortWrite }))
	equal(t, err, io.ErrShortWrite)
}

func TestARejectHasItsReasons(t *testing.T) {
	pipeline := sluice.Source("{on_error: reject, steps: [validate: {large: n > 9, odd: n % 2 == 1}]}")
	result := must(sluice.Transform[row](t.Context(), connect(t), pipeline, sluice.FromSlice([]row{{2}})))
	equal(t, must(sluice.Decode[sluice.Reject](result.Outputs["rejects"]))[0].Reasons, []string{"large", "odd"})
}

func TestAReaderServesOneCall(t *testing.T) {
	client, join, rows := connect(t), sluice.Source("- join: {table: t, key: n}"), sluice.FromSlice([]row{{1}})
	table := sluice.WithTable("t", sluice.FromReader(strings.NewReader(`{"n": 1}`)))
	equal(t, must(sluice.Transform[row](t.Context(), client, join, rows, table)).Records, []row{{1}})
	_, err := sluice.Transform[row](t.Context(), client, join, rows, table)
	failsWith(t, err, `an earlier call has read the table "t"`)
}

func TestASmallInputWithALargeResult(t *testing.T) {
	rows := sluice.FromSlice(slices.Repeat([]row{{1}}, 500))
	var written bytes.Buffer
	summary := must(connect(t).TransformTo(t.Context(), &written, sluice.Source("- join: {table: t, key: n, into: row}"), rows, sluice.WithTable("t", rows)))
	equal(t, summary.Report.GetRecordsOut(), 250_000)
	equal(t, written.String() == strings.Repeat(`{"n":1,"row":{"n":1}}`+"\n", 250_000), true)
}

func TestLeavingTheLoopStopsTheSource(t *testing.T) {
	stopped := make(chan struct{})
	results := sluice.Stream[row](t.Context(), connect(t), none, sluice.FromSeq(func(yield func(row) bool) {
		defer close(stopped)
		endless(yield)
	}))
	for record, err := range results.All() {
		if must(record, err).N == 100_000 {
			break
		}
	}
	<-stopped
	equal(t, results.Report, nil)
	var again error
	for _, again = range results.All() {
	}
	failsWith(t, again, "already read")
}

func TestABlockedSourceHoldsNothingBack(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var records []row
	var last error
	for record, err := range sluice.Stream[row](ctx, connect(t), none, idle(t)).All() {
		if last = err; err == nil {
			records = append(records, record)
		}
		cancel()
	}
	equal(t, records, []row{{1}})
	is(t, last, context.Canceled)
}

func TestABlockedSourceIsStoppedAtItsNextRecord(t *testing.T) {
	ended, wantsMore := make(chan struct{}), make(chan bool)
	source := sluice.FromSeq(func(yield func(row) bool) {
		yield(row{1})
		<-ended
		wantsMore <- yield(row{2})
	})
	for record, err := range sluice.Stream[row](t.Context(), connect(t), none, source).All() {
		equal(t, must(record, err), row{1})
		break
	}
	close(ended)
	equal(t, <-wantsMore, false)
}

func TestASourcesErrorOrPanicIsTheCallers(t *testing.T) {
	client := connect(t)
	// Even these must not pass for the end of the input.
	for _, mine := range []error{io.EOF, context.Canceled} {
		_, err := sluice.Transform[row](t.Context(), client, count, sluice.FromSeq2(func(yield func(row, error) bool) {
			_ = yield(row{1}, nil) && yield(row{}, mine)
		}))
		equal(t, err, mine)
	}
	_, err := sluice.Transform[row](t.Context(), client, count, sluice.FromReader(iotest.TimeoutReader(strings.NewReader("{}"))))
	equal(t, err, iotest.ErrTimeout)

	defer func() {
		recovered, _ := recover().(error)
		is(t, recovered, io.ErrNoProgress)
	}()
	sluice.Transform[row](t.Context(), client, count, sluice.FromSeq(func(func(row) bool) { panic(io.ErrNoProgress) }))
}

func TestASessionTakesTurnsAndKeepsItsTables(t *testing.T) {
	pipeline := sluice.Source("[lookup: {table: t, key: n, value: v, into: n}, aggregate: {totals: {n: sum(n)}}]")
	table := func(text string) sluice.DataSetOption { return sluice.WithTable("t", sluice.FromJSON([]byte(text))) }
	session := must(sluice.Open[row](t.Context(), connect(t), pipeline, table(`{"n":1,"v":10}`)))
	defer session.Close()
	var callers sync.WaitGroup
	for n := 1; n <= 20; n++ {
		callers.Go(func() {
			result := must(session.Transform(t.Context(), sluice.FromSlice(slices.Repeat([]row{{1}}, n)), sluice.WithID(fmt.Sprint(n))))
			equal(t, result.Records, []row{{10 * n}})
			equal(t, result.Report.GetId(), fmt.Sprint(n))
		})
	}
	callers.Wait()
	equal(t, must(session.Transform(t.Context(), sluice.FromSlice([]row{{1}}), table(`{"n":1,"v":7}`))).Records, []row{{7}})
	session.Close()
	_, err := session.Transform(t.Context(), sluice.Input{})
	is(t, err, sluice.ErrUnavailable)
}

func TestASessionsContexts(t *testing.T) {
	client := connect(t)
	session := must(sluice.Open[row](t.Context(), client, count))
	defer session.Close()
	ended, cancel := context.WithCancel(t.Context())
	must(session.Transform(ended, sluice.Input{}))
	cancel()
	_, err := session.Transform(ended, sluice.Input{})
	is(t, err, context.Canceled)
	must(session.Transform(t.Context(), sluice.Input{}))

	brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err = session.Transform(brief, idle(t))
	is(t, err, context.DeadlineExceeded)
	_, err = session.Transform(t.Context(), sluice.Input{})
	is(t, err, sluice.ErrUnavailable)

	_, err = must(sluice.Open[row](ended, client, count)).Transform(t.Context(), sluice.Input{})
	is(t, err, context.Canceled)
}

func TestClosingASessionCancelsItsDataSet(t *testing.T) {
	session := must(sluice.Open[row](t.Context(), connect(t), count))
	_, err := session.Transform(t.Context(), sluice.FromSeq(func(func(row) bool) { session.Close() }))
	is(t, err, sluice.ErrUnavailable)
}

func TestInterceptorsAndTheCallersConnection(t *testing.T) {
	var seen []string
	intercept := grpc.WithChainUnaryInterceptor(func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		headers, _ := metadata.FromOutgoingContext(ctx)
		seen = append(headers.Get("traceparent"), method)
		return invoke(ctx, method, request, reply, conn, options...)
	})
	ctx := metadata.AppendToOutgoingContext(t.Context(), "traceparent", "mine")
	must(sluice.Transform[row](ctx, connect(t, sluice.WithDialOptions(intercept)), none, sluice.Input{}))
	equal(t, seen, []string{"mine", sluicev1.TransformService_Transform_FullMethodName})

	conn := must(grpc.NewClient(serve(t), grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer conn.Close()
	client := must(sluice.NewClient(sluice.WithConn(conn), sluice.WithConnectTimeout(time.Minute)))
	client.Close()
	equal(t, must(client.Check(t.Context(), sluice.Source("- stack: t"))).GetTables(), []string{"t"})

	_, err := sluice.NewClient(sluice.WithConn(conn), sluice.WithTLS(nil))
	failsWith(t, err, "WithTLS")
}

func TestTheOldestOfAThousandWarningsIsForgotten(t *testing.T) {
	var log strings.Builder
	client := connect(t, sluice.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	run := time.Now().UnixNano()
	warn := func(n int) {
		record := map[string]string{fmt.Sprintf("Key%d_%d", run, n): "hunter2"}
		must(sluice.Transform[any](t.Context(), client, sluice.Source(fmt.Sprintf("- map: {remove: key%d_%d}", run, n)), sluice.FromSlice([]any{record})))
	}
	for n := range 1001 {
		warn(n)
	}
	warn(1000)
	warn(1)
	warn(0)
	equal(t, strings.Count(log.String(), "level=WARN"), 1002)
	equal(t, strings.Count(log.String(), "_0`"), 2)
	equal(t, strings.Contains(log.String(), "Key") || strings.Contains(log.String(), "hunter2"), false)
}
