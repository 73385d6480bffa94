package sluice

import (
	"os"

	sluicev1 "sluice/v1"
)

// A Pipeline says what to do with records. The server caches what it compiles, so sending the same
// one with every call is cheap.
type Pipeline struct {
	job *sluicev1.Job
}

// Source returns the pipeline that has this text, in YAML or JSON.
func Source(text string) Pipeline {
	return Pipeline{&sluicev1.Job{Pipeline: &sluicev1.Job_Source{Source: text}}}
}

// Named returns one of the pipelines that the server has loaded.
func Named(name string) Pipeline {
	return Pipeline{&sluicev1.Job{Pipeline: &sluicev1.Job_Name{Name: name}}}
}

// Definition returns the pipeline that a typed message describes.
func Definition(definition *sluicev1.Pipeline) Pipeline {
	return Pipeline{&sluicev1.Job{Pipeline: &sluicev1.Job_Definition{Definition: definition}}}
}

// ReadPipeline returns the pipeline in a file. Error messages then name that file.
func ReadPipeline(path string) (Pipeline, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Pipeline{}, err
	}
	pipeline := Source(string(text))
	pipeline.job.Origin = path
	return pipeline, nil
}
