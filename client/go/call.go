package sluice

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	sluicev1 "sluice/v1"
)

// A call is a pipeline with its options. Where inputs and outputs have names, the main one's is empty.
type call struct {
	dataSet
	pipeline    Pipeline
	params      any
	sources     []*sluicev1.Source
	inputType   recordType
	outputTypes map[string]protoreflect.MessageType
	otherTypes  []recordType
	csvOutputs  []*sluicev1.CsvFile
	files       []*sluicev1.OutputFile
	handlers    map[string]func(Output) error
	// What the first data set goes on from, or nil.
	state []byte
	// What is wrong with the options, if anything.
	err error
}

// A dataSet is all that goes with one main input.
type dataSet struct {
	tables []namedInput
	id     string
	// If set, it comes in place of the flush.
	checkpoint *sluicev1.Checkpoint
}

type namedInput struct {
	name string
	Input
}

func newCall(pipeline Pipeline, options []CallOption) *call {
	c := &call{
		pipeline:    pipeline,
		outputTypes: map[string]protoreflect.MessageType{},
		handlers:    map[string]func(Output) error{},
	}
	for _, option := range options {
		option.apply(c)
	}
	return c
}

// newCallFor returns a call whose results are to be decoded as T.
func newCallFor[T any](pipeline Pipeline, options []CallOption) *call {
	c := newCall(pipeline, options)
	expect[T](c, "")
	if c.err == nil {
		c.err = checkDecodable[T](c.outputTypes[""])
	}
	return c
}

// expect notes that an output is to be decoded as T, which may say what its type is.
func expect[T any](c *call, output string) {
	if _, ok := any(new(T)).(*CSV); ok {
		c.csvOutputs = append(c.csvOutputs, &sluicev1.CsvFile{Name: output})
	}
	generated, err := generatedType[T]()
	c.err = cmp.Or(c.err, err)
	if generated != nil && c.outputTypes[output] == nil {
		c.outputTypes[output] = generated
	}
}

// inputs returns the tables and then the main input, which is the order that they are sent in.
func (d dataSet) inputs(main Input) []namedInput {
	return append(slices.Clone(d.tables), namedInput{"", main})
}

// ending returns the request that follows the inputs.
func (d dataSet) ending() *sluicev1.StreamRequest {
	if d.checkpoint == nil {
		return &sluicev1.StreamRequest{Message: &sluicev1.StreamRequest_Flush{Flush: &sluicev1.Flush{Id: d.id}}}
	}
	d.checkpoint.Id = d.id
	return &sluicev1.StreamRequest{Message: &sluicev1.StreamRequest_Checkpoint{Checkpoint: d.checkpoint}}
}

// job returns the job for a call that starts with these inputs, and the types that it gives them.
func (c *call) job(inputs []namedInput) (*sluicev1.Job, inputTypes, error) {
	if c.err != nil {
		return nil, nil, c.err
	}
	job := &sluicev1.Job{
		Pipeline:   c.pipeline.job.GetPipeline(),
		Origin:     c.pipeline.job.GetOrigin(),
		Encoding:   sluicev1.Encoding_ENCODING_JSON,
		CsvOutputs: c.csvOutputs,
		Sources:    c.sources,
		Files:      c.files,
	}
	if c.params != nil {
		params, err := json.Marshal(c.params)
		if err != nil {
			return nil, nil, fmt.Errorf("sluice: in the parameters: %w", err)
		}
		// That is a nil map or pointer.
		if string(params) != "null" {
			job.Parameters = &sluicev1.Job_ParamsJson{ParamsJson: string(params)}
		}
	}

	types, given, all := &sluicev1.Types{}, inputTypes{}, slices.Clone(c.otherTypes)
	for _, input := range inputs {
		if input.name == "" && c.inputType.name != "" {
			input.recordType = c.inputType
		}
		name := string(input.recordType.name)
		if name == "" {
			continue
		}
		given[input.name], all = input.recordType.name, append(all, input.recordType)
		if input.name == "" {
			types.Input = name
		} else {
			types.Tables = append(types.Tables, &sluicev1.NamedType{Name: input.name, Type: name})
		}
	}
	for _, output := range slices.Sorted(maps.Keys(c.outputTypes)) {
		t := typeDescribedBy(c.outputTypes[output].Descriptor())
		all = append(all, t)
		if output == "" {
			types.Output, job.Encoding = string(t.name), sluicev1.Encoding_ENCODING_MESSAGES
		} else if types.Output == "" {
			return nil, nil, errors.New("sluice: named outputs come as messages only if the main results do")
		} else {
			types.Outputs = append(types.Outputs, &sluicev1.NamedType{Name: output, Type: string(t.name)})
		}
	}
	if proto.Size(types) > 0 {
		job.Types = types
	}
	var err error
	job.Descriptors, err = descriptorSet(all)
	return job, given, err
}
