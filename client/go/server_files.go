package sluice

import (
	"slices"

	sluicev1 "sluice/v1"
)

// A FileFormat says how records lie in a file on the server, if the file's name doesn't.
type FileFormat = sluicev1.FileFormat

const (
	// FormatJSONL is JSON, one record a line. Reading takes any JSON text.
	FormatJSONL = sluicev1.FileFormat_FILE_FORMAT_JSONL
	// FormatJSON is JSON, as one array. Reading takes any JSON text.
	FormatJSON = sluicev1.FileFormat_FILE_FORMAT_JSON
	// FormatCSV is CSV, as the pipeline's csv options say.
	FormatCSV = sluicev1.FileFormat_FILE_FORMAT_CSV
	// FormatMessages is protobuf messages, each after its length as a varint.
	FormatMessages = sluicev1.FileFormat_FILE_FORMAT_MESSAGES
	// FormatMessage is one protobuf message. It is only for reading.
	FormatMessage = sluicev1.FileFormat_FILE_FORMAT_MESSAGE
)

// FromServerFile returns the records of a file that the server reads itself. The path is absolute,
// as the server sees it, and beneath one of its --read-files. Its ending gives the format and the
// compression. For a file of messages, name their type with [Input.WithType] or in the pipeline.
func FromServerFile(path string) Input {
	return FromServerFileAs(path, sluicev1.FileFormat_FILE_FORMAT_UNSPECIFIED)
}

// FromServerFileAs is like [FromServerFile], for a file whose name doesn't give its format.
func FromServerFileAs(path string, format FileFormat) Input {
	return Input{write: func(b *batcher) error {
		return b.send(&sluicev1.Batch{Name: b.name, Source: b.source, Content: &sluicev1.Batch_File{File: path}, Format: format})
	}}
}

// WithServerOutput has the server write an output to a file, so that none of its records come back.
// The main output's name is empty. The path is absolute, as the server sees it, and beneath one of
// its --write-files. The file appears whole, and only if all went well. The report has its size.
//
// A session with this option takes just one [Session.Transform] or [Session.Send].
func WithServerOutput(name, path string) CallOption {
	return WithServerOutputAs(name, path, sluicev1.FileFormat_FILE_FORMAT_UNSPECIFIED)
}

// WithServerOutputAs is like [WithServerOutput], in a format that neither the file's name nor the
// type of the results gives.
func WithServerOutputAs(name, path string, format FileFormat) CallOption {
	return callOption(func(c *call) {
		c.files = slices.DeleteFunc(c.files, func(f *sluicev1.OutputFile) bool { return f.Name == name })
		c.files = append(c.files, &sluicev1.OutputFile{Name: name, Path: path, Format: format})
	})
}
