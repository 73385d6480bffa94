package sluice_test

import (
	"math"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/structpb"

	"sluice"
	sluicev1 "sluice/v1"
)

// The API's own messages stand in for a caller's.
type (
	order    = sluicev1.LogLine
	customer = sluicev1.Total
	invoice  = sluicev1.OutputReport
)

var (
	orders    = []*order{{Step: "a", Position: math.MaxUint64}, {Step: "b"}}
	customers = sluice.WithTable("c", sluice.FromSlice([]*customer{{Name: "a", Json: "Jo"}}))
	invoices  = []*invoice{{Name: "Jo", Records: math.MaxUint64}}
	join      = sluice.Source(`
- join: {table: c, key: step, table_key: name, into: c, unmatched: lost}
- map: {set: {name: c.json, records: position}, keep: "name, records"}`)
)

func sameMessages[M proto.Message](t *testing.T, got, want []M) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b M) bool { return proto.Equal(a, b) }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestGoTypesNameTheMessages(t *testing.T) {
	client := connect(t)
	serialized := [][]byte{must(proto.Marshal(orders[0])), must(proto.Marshal(orders[1]))}
	for _, input := range []sluice.Input{
		sluice.FromSlice(orders),
		sluice.FromSlice([]proto.Message{orders[0], orders[1]}),
		sluice.FromSeq(slices.Values(orders)),
		sluice.FromSlice(serialized).WithType(&order{}),
	} {
		result := must(sluice.Transform[*invoice](t.Context(), client, join, input, customers, sluice.WithOutputType("lost", &order{})))
		sameMessages(t, result.Records, invoices)
		sameMessages(t, must(sluice.Decode[*order](result.Outputs["lost"])), orders[1:])
	}

	var lost []*order
	must(sluice.Transform[*invoice](t.Context(), client, join, sluice.FromSlice(orders), customers, sluice.OnOutput("lost", func(o *order) error {
		lost = append(lost, o)
		return nil
	})))
	sameMessages(t, lost, orders[1:])

	raw := must(sluice.Transform[[]byte](t.Context(), client, none, sluice.FromSlice(orders), sluice.WithResultType(&order{})))
	equal(t, raw.Records, serialized)
}

func TestThePartsOfAnInputShareOneType(t *testing.T) {
	client, sources := connect(t), sluice.WithSources("a", "b")
	poll := sluice.Concat(sluice.Input{}.WithSource("a"), sluice.FromSeq(slices.Values(orders)).WithSource("b"))
	sameMessages(t, must(sluice.Transform[*invoice](t.Context(), client, join, poll, customers, sources)).Records, invoices)

	serialized := sluice.FromSlice([][]byte{must(proto.Marshal(orders[0]))})
	poll = sluice.Concat(serialized, serialized).WithSource("a").WithType(&order{})
	equal(t, must(sluice.Transform[row](t.Context(), client, count, poll, sources)).Records, []row{{2}})

	poll = sluice.Concat(sluice.FromSlice(orders).WithSource("a"), sluice.FromSlice(invoices).WithSource("b"))
	_, err := sluice.Transform[row](t.Context(), client, count, poll, sources)
	failsWith(t, err, `in the source "b": found sluice.v1.OutputReport`)
}

func TestAWellKnownType(t *testing.T) {
	client, structs := connect(t), []*structpb.Struct{must(structpb.NewStruct(map[string]any{"n": 2}))}
	equal(t, must(sluice.Transform[row](t.Context(), client, none, sluice.FromSlice(structs))).Records, []row{{2}})
	sameMessages(t, must(sluice.Transform[*structpb.Struct](t.Context(), client, none, sluice.FromSlice([]row{{2}}))).Records, structs)
}

func TestEqualMapsGiveEqualResults(t *testing.T) {
	structs := slices.Repeat([]*structpb.Struct{must(structpb.NewStruct(map[string]any{"a": 1, "b": 2, "c": 3}))}, 50)
	texts := must(sluice.Transform[[]byte](t.Context(), connect(t), none, sluice.FromSlice(structs))).Records
	equal(t, texts, slices.Repeat([][]byte{[]byte(`{"a":1,"b":2,"c":3}`)}, 50))
}

func TestManyEmptyMessages(t *testing.T) {
	input := sluice.FromSlice(slices.Repeat([]*order{{}}, 150_000))
	equal(t, len(must(sluice.Transform[*order](t.Context(), connect(t), none, input)).Records), 150_000)
}

func TestATombstoneIsNoEmptyMessage(t *testing.T) {
	client, polled := connect(t), [][]byte{{}, nil}
	for _, input := range []sluice.Input{sluice.FromSlice(polled), sluice.FromSeq(slices.Values(polled))} {
		_, err := sluice.Transform[any](t.Context(), client, none, input.WithType(&order{}))
		failsWith(t, err, "record 2 of the input: found nil")
	}
	table := sluice.WithTable("c", sluice.FromSlice(polled).WithType(&customer{}))
	_, err := sluice.Transform[any](t.Context(), client, join, sluice.FromSlice(orders), table)
	failsWith(t, err, `record 2 of the table "c": found nil`)
	_, err = sluice.Transform[any](t.Context(), client, none, sluice.FromSlice([][]byte{[]byte("{}"), nil}))
	failsWith(t, err, "tombstone")

	// An empty message is not nil, whether it comes from Marshal or from an earlier call.
	empty := [][]byte{must(proto.Marshal(&order{}))}
	for range 2 {
		input := sluice.FromSlice(empty).WithType(&order{})
		empty = must(sluice.Transform[[]byte](t.Context(), client, none, input, sluice.WithResultType(&order{}))).Records
		equal(t, empty, [][]byte{{}})
	}
}

func TestASessionKeepsItsTypes(t *testing.T) {
	session := must(sluice.Open[*invoice](t.Context(), connect(t), join, customers))
	defer session.Close()
	sameMessages(t, must(session.Transform(t.Context(), sluice.FromSlice([]*order{}))).Records, nil)
	sameMessages(t, must(session.Transform(t.Context(), sluice.FromSlice(orders))).Records, invoices)
	_, err := session.Transform(t.Context(), sluice.FromSlice([][]byte{{}}).WithType(&invoice{}))
	failsWith(t, err, "found sluice.v1.OutputReport where the call began with sluice.v1.LogLine")
}

func TestMistakesWithMessages(t *testing.T) {
	client := connect(t)
	for fragment, input := range map[string]sluice.Input{
		"use *sluicev1.LogLine":                                 sluice.FromSlice([]order{{}}),
		"record 2 of the input: found a sluice.v1.OutputReport": sluice.FromSlice([]any{&order{}, &invoice{}}),
		"record 2 of the input: found a sluice_test.row":        sluice.FromSlice([]any{&order{}, row{}}),
		"record 2 of the input: found nil":                      sluice.FromSlice([]*order{{}, nil}),
		"began with JSON":                                       sluice.FromSeq(slices.Values([]proto.Message{&order{}})),
	} {
		_, err := sluice.Transform[any](t.Context(), client, none, input)
		failsWith(t, err, fragment)
	}
	_, err := sluice.Transform[proto.Message](t.Context(), client, none, sluice.Input{})
	failsWith(t, err, "WithResultType")
	_, err = sluice.Transform[row](t.Context(), client, none, sluice.Input{}, sluice.WithResultType(&order{}))
	failsWith(t, err, "can't hold a sluice.v1.LogLine")
	_, err = sluice.Transform[row](t.Context(), client, none, sluice.Input{}, sluice.WithOutputType("lost", &order{}))
	failsWith(t, err, "only if the main results do")

	plan := must(client.Check(t.Context(), sluice.Source("- sort: stepp"), sluice.WithInputType(&order{})))
	equal(t, len(plan.GetProblems()), 1)
}

func TestATypeInsideAnAny(t *testing.T) {
	input := sluice.FromSlice([]*sluicev1.RichStatus{{Details: []*anypb.Any{must(anypb.New(&invoice{Records: 7}))}}})
	pipeline := sluice.Source(`- map: {set: {n: "details[0].records"}, keep: n}`)
	equal(t, must(sluice.Transform[row](t.Context(), connect(t), pipeline, input, sluice.WithTypes(&invoice{}))).Records, []row{{7}})
}

func TestADynamicMessageWithAnExtensionInAnotherFile(t *testing.T) {
	files := new(protoregistry.Files)
	build := func(text string) protoreflect.FileDescriptor {
		var file descriptorpb.FileDescriptorProto
		if err := prototext.Unmarshal([]byte(text), &file); err != nil {
			t.Fatal(err)
		}
		built := must(protodesc.NewFile(&file, files))
		files.RegisterFile(built)
		return built
	}
	old := build(`name: "old.proto" package: "t" message_type {name: "Old" extension_range {start: 100 end: 200}}`).Messages().Get(0)
	tag := dynamicpb.NewExtensionType(build(`name: "tag.proto" package: "t" dependency: "old.proto"
		extension {name: "tag" number: 100 label: LABEL_OPTIONAL type: TYPE_INT32 extendee: ".t.Old"}`).Extensions().Get(0))
	if _, err := protoregistry.GlobalTypes.FindExtensionByName("t.tag"); err != nil {
		protoregistry.GlobalTypes.RegisterExtension(tag)
	}
	message := dynamicpb.NewMessage(old)
	proto.SetExtension(message, tag, int32(7))

	client, input := connect(t), sluice.FromSlice([]*dynamicpb.Message{message})
	equal(t, must(sluice.Transform[map[string]int](t.Context(), client, none, input)).Records, []map[string]int{{"[t.tag]": 7}})
	back := must(sluice.Transform[*dynamicpb.Message](t.Context(), client, none, input, sluice.WithResultType(message))).Records
	equal(t, must(proto.Marshal(back[0])), must(proto.Marshal(message)))
}
