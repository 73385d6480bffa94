package sluice

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"
)

// A recordType is the protobuf type of some records. It is zero for JSON.
type recordType struct {
	name protoreflect.FullName
	// Nil for one of the server's own types.
	file protoreflect.FileDescriptor
}

// inputTypes holds the types that a job gave its inputs, by name. One that isn't there is JSON.
type inputTypes map[string]protoreflect.FullName

func typeDescribedBy(message protoreflect.MessageDescriptor) recordType {
	return recordType{message.FullName(), message.ParentFile()}
}

func typeOf(message proto.Message) recordType {
	return typeDescribedBy(message.ProtoReflect().Descriptor())
}

// generatedType returns T's protobuf type if T is a generated message, and otherwise nil.
func generatedType[T any]() (protoreflect.MessageType, error) {
	var zero T
	switch message := any(zero).(type) {
	case *dynamicpb.Message:
		return nil, nil
	case proto.Message:
		return message.ProtoReflect().Type(), nil
	}
	// As JSON, such a struct would lose its zero values and spell its enums and times wrongly.
	if _, ok := any(&zero).(proto.Message); ok {
		return nil, fmt.Errorf("sluice: use *%v, since protobuf messages go by pointer", reflect.TypeFor[T]())
	}
	return nil, nil
}

// A describedFile is a serialized FileDescriptorProto, with the files that must go with it.
type describedFile struct {
	serialized []byte
	needs      []protoreflect.FileDescriptor
}

// describedFiles maps the program's own FileDescriptors to their describedFile.
var describedFiles sync.Map

// descriptorSet returns a serialized FileDescriptorSet with the types' files, their imports and the
// files that extend them. The same types give the same bytes, which is what the server caches by.
func descriptorSet(types []recordType) ([]byte, error) {
	var waiting []protoreflect.FileDescriptor
	for _, t := range types {
		if t.file != nil {
			waiting = append(waiting, t.file)
		}
	}
	var set []byte
	seen := map[string]bool{}
	for i := 0; i < len(waiting); i++ {
		file := waiting[i]
		// The server has the well-known types.
		if seen[file.Path()] || file.IsPlaceholder() || strings.HasPrefix(file.Path(), "google/protobuf/") {
			continue
		}
		seen[file.Path()] = true
		described, err := describe(file)
		if err != nil {
			return nil, fmt.Errorf("sluice: in the descriptor of %s: %w", file.Path(), err)
		}
		const fileField = 1
		set = protowire.AppendTag(set, fileField, protowire.BytesType)
		set = protowire.AppendBytes(set, described.serialized)
		waiting = append(waiting, described.needs...)
	}
	return set, nil
}

func describe(file protoreflect.FileDescriptor) (describedFile, error) {
	if cached, ok := describedFiles.Load(file); ok {
		return cached.(describedFile), nil
	}
	serialized, err := proto.MarshalOptions{Deterministic: true}.Marshal(protodesc.ToFileDescriptorProto(file))
	if err != nil {
		return describedFile{}, err
	}
	needs := extenders(file.Messages())
	for i := range file.Imports().Len() {
		needs = append(needs, file.Imports().Get(i).FileDescriptor)
	}
	slices.SortFunc(needs, func(a, b protoreflect.FileDescriptor) int { return cmp.Compare(a.Path(), b.Path()) })
	described := describedFile{serialized, needs}
	// A program may build any number of descriptors as it runs, so those are not kept.
	if registered, _ := protoregistry.GlobalFiles.FindFileByPath(file.Path()); registered == file {
		describedFiles.Store(file, described)
	}
	return described, nil
}

// extenders returns the files that extend those messages, or any nested in them.
func extenders(messages protoreflect.MessageDescriptors) []protoreflect.FileDescriptor {
	var files []protoreflect.FileDescriptor
	for i := range messages.Len() {
		message := messages.Get(i)
		protoregistry.GlobalTypes.RangeExtensionsByMessage(message.FullName(), func(x protoreflect.ExtensionType) bool {
			files = append(files, x.TypeDescriptor().ParentFile())
			return true
		})
		files = append(files, extenders(message.Messages())...)
	}
	return files
}
