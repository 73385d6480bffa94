// Package sluice transforms records with a Sluice server.
//
// A call takes a [Pipeline] and an [Input], and gives results of a type that you choose:
//
//	result, err := sluice.Transform[Invoice](ctx, client, sluice.Named("invoices"), sluice.FromSlice(orders))
//
// [Transform] is for a data set whose results fit in memory, [Stream] for one of any size, and
// [Open] for many that share tables, or for one that never ends.
// [Client.TransformTo] forwards results without parsing them. With [FromServerFile] and
// [WithServerOutput], the server reads and writes files itself.
//
// # Records
//
// A record's Go type says how it travels, in both directions:
//
//   - A pointer to a generated protobuf message goes as that message. The client sends the
//     descriptors, and the server checks the pipeline against them.
//   - A [encoding/json.RawMessage] is one record's JSON text, and is not parsed.
//   - A []byte is a serialized message, if [Input.WithType] or [WithResultType] names its type, and
//     otherwise JSON text too. A nil one, such as a Kafka tombstone, is an error.
//   - A [CSV] is a piece of the results as a CSV file. [FromCSV] sends one.
//   - Anything else goes through [encoding/json]. Numbers in an interface value come back as
//     [encoding/json.Number], so no digit is lost.
//
// # Deadlines and headers
//
// Both come from the context, as in any gRPC call. The server logs a traceparent header if the call
// fails.
package sluice
