package main

import (
	"errors"
	"io"
	"net"
	"strconv"

	core "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	extproc "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc"
)

// A processor replaces the body of each response, in Envoy's BUFFERED mode.
type processor struct {
	extproc.UnimplementedExternalProcessorServer
	transform func(body []byte) ([]byte, error)
}

func serveProcessor(socket string, transform func([]byte) ([]byte, error)) error {
	server := grpc.NewServer()
	extproc.RegisterExternalProcessorServer(server, processor{transform: transform})
	return server.Serve(must(net.Listen("unix", socket)))
}

func (p processor) Process(stream extproc.ExternalProcessor_ProcessServer) error {
	for {
		request, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var reply extproc.ProcessingResponse
		switch part := request.Request.(type) {
		case *extproc.ProcessingRequest_RequestHeaders:
			reply.Response = &extproc.ProcessingResponse_RequestHeaders{RequestHeaders: &extproc.HeadersResponse{}}
		case *extproc.ProcessingRequest_ResponseHeaders:
			reply.Response = &extproc.ProcessingResponse_ResponseHeaders{ResponseHeaders: &extproc.HeadersResponse{}}
		case *extproc.ProcessingRequest_ResponseBody:
			body, err := p.transform(part.ResponseBody.Body)
			if err != nil {
				return err
			}
			reply.Response = &extproc.ProcessingResponse_ResponseBody{ResponseBody: replaceWith(body)}
		default:
			return errors.New("only the body of a response is expected")
		}
		if err := stream.Send(&reply); err != nil {
			return err
		}
	}
}

func replaceWith(body []byte) *extproc.BodyResponse {
	length := &core.HeaderValueOption{
		Header:       &core.HeaderValue{Key: "content-length", RawValue: []byte(strconv.Itoa(len(body)))},
		AppendAction: core.HeaderValueOption_OVERWRITE_IF_EXISTS_OR_ADD,
	}
	return &extproc.BodyResponse{Response: &extproc.CommonResponse{
		HeaderMutation: &extproc.HeaderMutation{SetHeaders: []*core.HeaderValueOption{length}},
		BodyMutation:   &extproc.BodyMutation{Mutation: &extproc.BodyMutation_Body{Body: body}},
	}}
}
